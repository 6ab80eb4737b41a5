# shellcheck shell=bash
on_the_standin

finish() { launched 1 saxpy; }
