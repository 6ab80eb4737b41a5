/* The particles that collisions make, with the spectra of TrackML's proton collisions. */
#ifndef TRACK_COLLISIONS_H
#define TRACK_COLLISIONS_H

#include "flight.h"

/* Both append to the truth's particles, and number them from 1. */
void add_primaries(struct truth *truth, size_t count, const gpurtc_beam_spot *beam,
                   struct random *random);
/* The fragments of a particle that has struck a nucleus. */
void add_secondaries(struct truth *truth, const struct flight *parent, struct random *random);

#endif
