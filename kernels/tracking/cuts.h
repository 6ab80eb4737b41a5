/* The settings that all detectors and passes share. Lengths are in mm. A "score" is the natural
 * logarithm of a probability, or of a ratio of two. */
#ifndef TRACKING_CUTS_H
#define TRACKING_CUTS_H

/* ---- Guards ---- */

#define MAX_LENGTH 1e5f
#define MAX_DISTANCE_FROM_LAYER 50.0f
#define MAX_WINDOW_PHI 0.6f
#define MAX_STEP_TURN 1.6f     /* radians, from one layer to the next */
#define MIN_CHORD_SHARE 0.89f  /* of the arc, at that turn */
#define MIN_DEPTH_RATE 0.05f   /* grazing tracks are treated as this steep */
#define MIN_FIELD 0.05f        /* tesla */
#define MAX_STRIP_REACH 200.0f /* from a strip's centre */
#define MAX_ERROR_ANGLE 1000.0f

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

/* A search from off the beam line narrows to this many inner hits, but to no less than this phi. */
#define AFFORDABLE_PAIRS 32.0f
#define CROWDED_REACH 0.25f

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
#define LAYERS_PER_HOLE 12u /* a long track may have a further hole for so many */
#define STOP_SCORE -3.0f    /* a particle is absorbed, decays or is deflected out of reach */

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
#define HITS_PER_LOST_HIT 8u /* a long candidate may lose more */

/* ---- Rows of a TPC ---- */

/* A cluster's variance grows by this times the square of the tangent at which its row is crossed.
 */
#define ROW_WIDENING 0.5f
#define MAX_ROW_WIDENING 3.0f /* of its error */

#define SEED_ROW_STEP 2u      /* from a seed's middle row to each of the others */
#define MIN_ROW_PT 0.04f      /* GeV; a pass's min_pt only sets the range that it expects */
#define MAX_ROW_SCALE 4.0f    /* of a track's residuals' variance over the expected */
#define ROW_SEED_CHI2 12.0f   /* of the third hit */
#define RESTART_WIDENING 4.0f /* of the errors that the way out found, for the way back */
/* Holes come in runs, where a chamber is dead. The first costs as any hole does. */
#define SECOND_HOLE_SCORE -1.5f
#define LATER_HOLE_SCORE -0.1f
#define BASE_RUN 2u          /* the longest run that is crossed is this... */
#define RUN_PER_LAYER 2u     /* ...and this for each layer with a hit so far */
#define MAX_SCORE_DROP 20.0f /* below the best so far, where a walk gives up */
#define ROW_STOP_SCORE -6.0f /* for each end of a track that is not at the rows' edge */
#define SHORT_ROW_TRACK 24u  /* with fewer layers, a track should point to the beam spot... */
#define POINTING_WIDTH 20.0f /* ...within this, or its own error */
#define POINTING_WEIGHT 2.0f /* the quality that each unit of that chi-square costs */
#define GAP_SIGMAS 2.0f      /* a crossing this near a gap between sectors may fall in it */

/* ---- Joining pieces ---- */

#define MAX_OVERLAP_ARC 150.0f     /* by which two pieces may run side by side */
#define JOIN_SIGMAS 6.0f           /* in slope and in q/pT, beyond which ends are not compared */
#define JOIN_MATERIAL 0.005f       /* radiation lengths allowed for between two pieces */
#define JOIN_MOMENTUM_SHARE 0.01f  /* by which their q/pT may differ, through energy loss */
#define JOIN_VARIANCE_MARGIN 0.01f /* added to each variance, which loosens their correlations */
#define JOIN_DEGREES 6.0f          /* of Student's distribution, for the five differences */
#define JOIN_SLOPE_RANGE 3.0f      /* over which pieces are spread */
#define JOIN_BEAM_WIDTH 20.0f      /* within which pieces from the beam spot meet there */
#define JOIN_SCORE 0.0f            /* the least for a join */
#define CURL_MARGIN 1.1f /* a helix curls if it stays within this times the outer radius */

/* ---- Lines ---- */

#define LINE_SEED_CHI2 16.0f
#define MAX_LINE_HOLES_IN_ROW 4u /* planes that cover alternate halves leave every other hole */
#define DENSITY_CELLS 4.5f       /* rows on each side of a point, over which its density is taken */

/* ---- The fit ---- */

/* Starting errors, which carry no weight. */
#define FIT_SIGMA_POSITION 300.0f
#define FIT_SIGMA_ANGLE 1.0f
#define FIT_SIGMA_Q_OVER_PT 10.0f
#define MIN_START_CHORD 60.0f /* to the hit that gives the first direction */
#define SETTLED_POSITION                                                                       \
    5.0f                    /* the error below which the reference follows the fitted position \
                             */
#define SETTLED_ANGLE 0.02f /* the error below which the reference follows the fitted direction */
#define GRAZING_SHARE 0.03f /* of a hit's error, which remains however it is crossed */

/* The fit is repeated if it moves q/pT by more than this share of it, plus this. */
#define REFIT_SHARE 0.03f
#define REFIT_Q_OVER_PT 0.01f

#define USUAL_CHI2 4.0f      /* a strain over this is in excess... */
#define MEAN_EXCESS 0.27f    /* ...which by chance is this much a hit */
#define SIFTING_EXCESS 10.0f /* in all, for a track to be sifted */
#define OUTLIER_CHI2 24.0f   /* of a hit's two strains, times the scale of the track's residuals */
#define OUTLIER_LEAST_SHARE 0.2f    /* of that, which each of the two must reach */
#define OUTLIER_SCALE_DEGREES 20.0f /* that hold the scale towards 1 */
#define MAX_CALM_CHI2 9.0f          /* the most that one hit adds to that scale */
#define MIN_SIFTED_HITS 6u          /* a shorter track keeps all its hits in the fit */
#define HITS_PER_OUTLIER 5u
#define POOR_CHI2 10.0f   /* for each degree of freedom */
#define HEAVY_CHI2 2.0f   /* likewise, over which a heavier particle is tried... */
#define HEAVY_SCORE -3.0f /* ...and the log of the share of such particles */
/* Added to each variance, so that rounding, or printing six digits, leaves the matrix definite. */
#define VARIANCE_MARGIN 1e-4f

#endif
