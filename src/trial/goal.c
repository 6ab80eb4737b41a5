#include "trial/goal.h"

#include "base/list.h"

enum {
    /* Each is compared at every launch. */
    VALUE_LIMIT = 96,
    VECTOR_BYTES = 16,
    /* Each written pointer costs the guard a call to the driver. More need a longer kernel. */
    FREE_WRITTEN_POINTERS = 2
};

#define SECONDS_FOR_A_WRITTEN_POINTER 10e-6
/* Of the kernel's time: for one pattern's own values, and for what several have in common. */
#define HOT_SHARE 0.2
#define LEAST_SHARE 0.1

static size_t first_byte(const struct profile *profile, uint32_t parameter, uint32_t offset)
{
    return SHAPE_WORDS * sizeof(uint32_t) + profile->parameters[parameter].offset + offset;
}

uint64_t goal_field_value(const struct profile *profile, const struct ptx_field *field,
                          const uint32_t *words)
{
    uint64_t value = 0;
    memcpy(&value, (const char *)words + first_byte(profile, field->parameter, field->offset),
           field->size);
    return value;
}

/* ---- Patterns ---- */

static bool is_own_allocation(uint64_t address, uint64_t *start, size_t *size)
{
    *start = address;
    *size = 1;
    return true;
}

static bool holds_for(const struct profile *profile, const struct facts *facts,
                      const uint32_t *words)
{
    void *arguments[profile->parameter_count + 1];
    for (size_t i = 0; i < profile->parameter_count; i++)
        arguments[i] = (char *)(words + SHAPE_WORDS) + profile->parameters[i].offset;
    return facts_hold(facts, words, arguments, is_own_allocation);
}

static uint64_t fact_value(const struct profile *profile, const struct fact *fact,
                           const struct capture *capture)
{
    struct ptx_field field = {
        .parameter = fact->parameter, .offset = fact->offset, .size = fact->size};
    return goal_field_value(profile, &field, capture->words);
}

bool goals_serve(const struct goals *goals, const struct facts *facts,
                 const struct capture *capture)
{
    const struct fact *end = facts->items + facts->count;
    if (!holds_for(goals->profile, facts, capture->words))
        return false;
    for (const struct fact *written = facts->items; written < end; written++) {
        const struct region *region =
            written->kind == FACT_WRITTEN
                ? capture_find(capture, fact_value(goals->profile, written, capture))
                : NULL;
        for (const struct fact *read = facts->items; region && read < end; read++)
            if (read->kind == FACT_APART &&
                capture_find(capture, fact_value(goals->profile, read, capture)) == region)
                return false;
    }
    return true;
}

static bool varies(const struct profile *profile, size_t start, size_t size)
{
    for (size_t byte = start; byte < start + size; byte++)
        if (profile->history[byte / sizeof(uint32_t)].varies)
            return true;
    return false;
}

/* A pattern's first launch does not stand for the others in the words that vary. */
static bool rests_on_first_launch(const struct profile *profile, const struct facts *facts)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (facts->grid[axis] && profile->history[axis].varies)
            return true;
    for (const struct fact *fact = facts->items; fact < facts->items + facts->count; fact++) {
        size_t start = first_byte(profile, fact->parameter, fact->offset);
        uint32_t bits = profile->history[start / sizeof(uint32_t)].bits;
        if (varies(profile, start, fact->size) &&
            (fact->kind == FACT_VALUE ||
             (fact->kind == FACT_ALIGNMENT && bits & (fact->value - 1))))
            return true;
    }
    return false;
}

static bool serves_pattern(const struct goals *goals, const struct facts *facts, size_t pattern)
{
    for (size_t n = 0; n < PATTERN_CAPTURES; n++)
        if (goals->captures[pattern][n] && !goals_serve(goals, facts, goals->captures[pattern][n]))
            return false;
    return holds_for(goals->profile, facts, goals->profile->patterns[pattern].words) &&
           !rests_on_first_launch(goals->profile, facts);
}

static double share_of(const struct goals *goals, size_t pattern)
{
    double all = profile_seconds(goals->profile);
    return all > 0 ? pattern_seconds(goals->profile, &goals->profile->patterns[pattern]) / all : 0;
}

double goals_settle(struct goals *goals, const struct facts *facts)
{
    double share = 0;
    for (size_t i = 0; i < goals->profile->pattern_count; i++) {
        if (!goals->is_settled[i] && serves_pattern(goals, facts, i)) {
            goals->is_settled[i] = true;
            share += share_of(goals, i);
        }
    }
    return share;
}

static const struct capture *latest_capture(const struct goals *goals, size_t pattern)
{
    return goals->captures[pattern][goals->captures[pattern][1] ? 1 : 0];
}

/* A set of patterns, a bit each. */
static uint64_t unsettled_like(const struct goals *goals, size_t model, double *share)
{
    const struct pattern *patterns = goals->profile->patterns;
    uint64_t set = 0;
    *share = 0;
    for (size_t i = 0; i < goals->profile->pattern_count; i++) {
        if (!goals->is_settled[i] &&
            memcmp(patterns[i].words + SHAPE_BLOCK, patterns[model].words + SHAPE_BLOCK,
                   (SHAPE_WORDS - SHAPE_BLOCK) * sizeof(uint32_t)) == 0) {
            set |= UINT64_C(1) << i;
            *share += share_of(goals, i);
        }
    }
    return set;
}

/* ---- Facts ---- */

/* Whether those bytes were the same in every launch of the set. */
static bool is_steady(const struct profile *profile, uint64_t set, const uint32_t *words,
                      size_t start, size_t size)
{
    if (varies(profile, start, size))
        return false;
    for (size_t i = 0; i < profile->pattern_count; i++)
        if (set >> i & 1 && memcmp((const char *)profile->patterns[i].words + start,
                                   (const char *)words + start, size) != 0)
            return false;
    return true;
}

static const struct region *region_of(const struct goals *goals, const struct capture *capture,
                                      const struct ptx_field *field)
{
    uint64_t value = goal_field_value(goals->profile, field, capture->words);
    return field->size == sizeof value ? capture_find_or_end(capture, value) : NULL;
}

static void add_fact(const struct goals *goals, struct facts *facts, enum fact_kind kind,
                     const struct ptx_field *field, uint64_t value)
{
    LIST_ADD(goals->kernel->arena, facts->items, facts->count,
             (struct fact){kind, field->parameter, field->offset, field->size, value});
}

static void add_field(const struct goals *goals, uint64_t set, const struct ptx_field *field,
                      struct goal *goal)
{
    const struct profile *profile = goals->profile;
    const struct capture *capture = goal->captures[0];
    uint64_t value = goal_field_value(profile, field, capture->words);
    size_t start = first_byte(profile, field->parameter, field->offset);
    /* The host's addresses are others in the next run. */
    bool looks_like_address = value >> 44 && !(value >> 48);
    if (region_of(goals, capture, field)) {
        uint32_t bits = profile->history[start / sizeof(uint32_t)].bits | VECTOR_BYTES;
        uint32_t alignment = bits & -bits;
        if (alignment >= sizeof(uint64_t)) {
            add_fact(goals, &goal->sizes, FACT_ALIGNMENT, field, alignment);
            add_fact(goals, &goal->facts, FACT_ALIGNMENT, field, alignment);
        }
    } else if (!looks_like_address && goal->facts.count - goal->sizes.count < VALUE_LIMIT &&
               is_steady(profile, set, capture->words, start, field->size)) {
        add_fact(goals, &goal->facts, FACT_VALUE, field, value);
    }
}

static void add_captures(const struct goals *goals, struct goal *goal)
{
    for (size_t i = 0; i < goals->profile->pattern_count; i++) {
        for (size_t n = 0; n < PATTERN_CAPTURES && goal->capture_count < GOAL_CAPTURE_LIMIT; n++) {
            const struct capture *capture = goals->captures[i][n];
            if (capture && capture != goal->captures[0] && !goals->is_settled[i] &&
                holds_for(goals->profile, &goal->facts, capture->words))
                goal->captures[goal->capture_count++] = capture;
        }
    }
}

static bool is_apart(const struct goals *goals, const struct goal *goal,
                     const struct ptx_field *field)
{
    const struct ptx_kernel *kernel = goals->kernel;
    for (size_t n = 0; n < goal->capture_count; n++) {
        const struct region *own = region_of(goals, goal->captures[n], field);
        if (!own || own->kind != REGION_DEVICE)
            return false;
        for (size_t i = 0; i < kernel->field_count; i++)
            if (kernel->fields[i].is_written &&
                region_of(goals, goal->captures[n], &kernel->fields[i]) == own)
                return false;
    }
    return true;
}

static void add_apart(const struct goals *goals, struct goal *goal, double seconds)
{
    const struct ptx_kernel *kernel = goals->kernel;
    struct facts facts = goal->facts;
    facts.items = NULL;
    facts.count = 0;
    for (size_t i = 0; i < goal->facts.count; i++)
        LIST_ADD(kernel->arena, facts.items, facts.count, goal->facts.items[i]);
    size_t written = 0, apart = 0;
    for (const struct ptx_field *field = kernel->fields;
         field < kernel->fields + kernel->field_count; field++) {
        if (field->is_written && region_of(goals, goal->captures[0], field)) {
            add_fact(goals, &facts, FACT_WRITTEN, field, 0);
            written++;
        } else if (field->is_read && !field->is_written && is_apart(goals, goal, field)) {
            add_fact(goals, &facts, FACT_APART, field, 0);
            apart++;
        }
    }
    bool is_cheap = written <= FREE_WRITTEN_POINTERS ||
                    seconds >= (double)written * SECONDS_FOR_A_WRITTEN_POINTER;
    if (apart && is_cheap && !kernel->writes_elsewhere)
        goal->apart = facts;
}

static void make_goal(const struct goals *goals, size_t model, uint64_t set, struct goal *goal)
{
    const struct profile *profile = goals->profile;
    const struct capture *capture = latest_capture(goals, model);
    *goal = (struct goal){.captures = {capture}, .capture_count = 1};
    memcpy(goal->sizes.block, capture->words + SHAPE_BLOCK, sizeof goal->sizes.block);
    goal->sizes.shared_bytes = capture->words[SHAPE_SHARED];
    goal->facts = goal->sizes;
    for (size_t axis = 0; axis < 3; axis++)
        if (is_steady(profile, set, capture->words, axis * sizeof(uint32_t), sizeof(uint32_t)))
            goal->facts.grid[axis] = capture->words[axis];
    for (size_t i = 0; i < goals->kernel->field_count; i++)
        add_field(goals, set, &goals->kernel->fields[i], goal);
    add_captures(goals, goal);
    const struct pattern *pattern = &profile->patterns[model];
    add_apart(goals, goal, pattern_seconds(profile, pattern) / (double)pattern->launches);
}

/* A hot pattern gets its own values. The others of one block get what they share. */
bool goals_next(struct goals *goals, struct goal *goal)
{
    size_t model = 0;
    uint64_t set = 0;
    double best = 0;
    for (size_t i = 0; i < goals->profile->pattern_count; i++) {
        double share = share_of(goals, i);
        if (latest_capture(goals, i) && !goals->is_settled[i] && share >= HOT_SHARE &&
            share > best) {
            model = i;
            set = UINT64_C(1) << i;
            best = share;
        }
    }
    bool has_hot = set;
    for (size_t i = 0; !has_hot && i < goals->profile->pattern_count; i++) {
        double share;
        uint64_t like = unsettled_like(goals, i, &share);
        if (latest_capture(goals, i) && share >= LEAST_SHARE && share > best) {
            model = i;
            set = like;
            best = share;
        }
    }
    if (set)
        make_goal(goals, model, set, goal);
    return set;
}
