# shellcheck shell=bash
has_cuda_application
