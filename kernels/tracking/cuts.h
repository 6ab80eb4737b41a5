/* The settings that all detectors and passes share. Lengths are in mm. A "score" is the natural
 * logarithm of a probability, or of a ratio of two. */
#ifndef TRACKING_CUTS_H
#define TRACKING_CUTS_H

/* ---- Guards ---- */

#define MAX_LENGTH 1e5f
#define MAX_DISTANCE_FROM_LAYER 50.0f
#define MAX_WINDOW_PHI 0.6f
#define MAX_STEP_TURN 1.6f   /* radians, from one layer to the next */
#define MIN_DEPTH_RATE 0.05f /* grazing tracks are treated as this steep */
#define MIN_FIELD 0.05f      /* tesla */

/* ---- Errors ---- */

#define SEARCH_RESOLUTION_FACTOR 1.2f /* the final fit takes resolutions as they are */
#define MAX_ERROR_RATIO 2.0f          /* windows allow for errors up to this times a layer's mean */
#define STRAGGLING 1.0f               /* spread of the energy loss over its mean */
#define FIELD_TILT 0.8f               /* share of the field's uncertainty that changes theta */

/* ---- Seeds ---- */

#define ROUTE_Z0_SIGMAS 1.5f /* of the beam spot, from which layers' neighbours are mapped */
#define MIN_Z0_REACH 5.0f
#define MIN_D0_RANGE 0.01f
#define MIN_SEED_STEP 1.0f      /* in radius, between a seed's hits */
#define MAX_CONSTRAINED_D0 2.0f /* passes within this start their tracks at the beam line */

/* A pass's limits on d0, z0 and curvature lie this many widths out on their distributions. */
#define D0_SIGMAS 3.0f
#define Z0_SIGMAS 2.5f
#define CURVATURE_SIGMAS 2.0f
#define Q_OVER_PT_RANGE 10.0f /* 1/GeV, over which tracks are spread */

#define SEED_SIGMAS 4.0f           /* the farthest that a third hit is sought */
#define SEED_SLACK 2.0f            /* on the gate, where the third hit may show less scattering */
#define PATH_SHARE 0.5f            /* of offset times turn, by which a path's length changes */
#define MIN_SCATTERING_SHARE 0.05f /* of a pair's, kept for a seed that turns out straight */

/* In an event of more hits than this even true seeds look like chance, so the cut on their quality
 * eases by the log of the excess. */
#define CROWDED_HITS 150000.0f

/* ---- Following ---- */

/* Starting errors, wide enough for the seed's hits to decide. */
#define START_SIGMA_POSITION 2.0f
#define START_SIGMA_ANGLE 0.04f
#define START_SIGMA_Q_OVER_PT 1.0f
#define RESTART_MOMENTUM_SHARE 0.05f /* added to the error of q/pT for the way back */

#define EDGE_REACH 3.0f /* a crossing this near a layer's edge may fall either side */
#define EDGE_SCORE -0.5f
#define GATE_CHI2 30.0f
#define MAX_CHANCE_HITS 1.2f /* expected within a gate */
#define MAX_HOLES_IN_ROW 2u
#define STOP_SCORE -3.0f /* a particle is absorbed, decays or is deflected out of reach */

/* Residuals follow Student's distribution, because the mass is not known and scattering has tails.
 * Their scale starts at 1 with this many degrees of freedom, and adapts to each track. */
#define TAIL_DEGREES 6.0f
#define SCALE_DEGREES 6.0f
#define MAX_SCALE_CHI2 12.0f /* the most that one hit adds to it */

#define MAX_HITS_IN_LAYER 4u
#define MIN_OVERLAP_DEPTH 0.2f /* hits closer in depth are in one module, so of two particles */
#define OVERLAP_SCORE -1.5f

/* ---- Where tracks come from ---- */

#define TRACKS_PER_HIT 0.08f
#define SCORE_OF_DIRECTION -6.2f /* flat in phi, in 8 units of eta and in 10/GeV of q/pT */
#define DISPLACED_SCORE -3.0f    /* born off the beam line, before the first layer crossed */
#define SECONDARY_SCORE -3.5f    /* born between the layers */
#define DISPLACED_D0 2.0f        /* their d0 falls as 1 / (|d0| + this) */
#define DISPLACED_Z0 100.0f      /* how much further than the beam spot their z0 spreads */

/* ---- Shared hits ---- */

#define SEED_HIT_WORTH 7.0f /* the quality that a candidate loses with a hit of its seed */
#define MAX_LOST_HITS 3u

/* ---- The fit ---- */

#define FIT_WIDENING 25.0f /* of its starting errors */

#endif
