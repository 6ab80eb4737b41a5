#include "parse.h"

static enum CXVisitorResult collect_field(CXCursor field, CXClientData data)
{
    struct fields *fields = data;
    enum CX_CXXAccessSpecifier access = clang_getCXXAccessSpecifier(field);
    if (clang_Cursor_isBitField(field) || access == CX_CXXPrivate || access == CX_CXXProtected ||
        clang_Cursor_getOffsetOfField(field) < 0)
        fields->is_plain = false;
    LIST_ADD(fields->arena, fields->items, fields->count, field);
    return CXVisit_Continue;
}

static enum CXChildVisitResult find_inheritance(CXCursor member, CXCursor record, CXClientData data)
{
    (void)record;
    if (member.kind == CXCursor_CXXBaseSpecifier || clang_CXXMethod_isVirtual(member))
        ((struct fields *)data)->is_plain = false;
    return CXChildVisit_Continue;
}

struct fields types_fields(struct arena *arena, CXType record)
{
    CXCursor declaration = clang_getTypeDeclaration(record);
    struct fields fields = {.arena = arena, .is_plain = declaration.kind != CXCursor_UnionDecl};
    clang_Type_visitFields(record, collect_field, &fields);
    clang_visitChildren(declaration, find_inheritance, &fields);
    /* libclang shows the members of a template, and not those of its instances. */
    clang_visitChildren(clang_getSpecializedCursorTemplate(declaration), find_inheritance, &fields);
    fields.is_plain &= fields.count > 0;
    return fields;
}

static gpurtc_type scalar_of(CXType type)
{
    static const gpurtc_type integers[] = {[1] = GPURTC_TYPE_INT8,
                                           [2] = GPURTC_TYPE_INT16,
                                           [4] = GPURTC_TYPE_INT32,
                                           [8] = GPURTC_TYPE_INT64};
    long long size = clang_Type_getSizeOf(type);
    if (type.kind == CXType_Bool)
        return GPURTC_TYPE_BOOL;
    if (type.kind == CXType_Float || type.kind == CXType_Double)
        return type.kind == CXType_Float ? GPURTC_TYPE_FLOAT : GPURTC_TYPE_DOUBLE;
    if (type.kind < CXType_Char_U || type.kind > CXType_LongLong || size < 1 || size > 8)
        return GPURTC_TYPE_DECLARED;
    /* Each unsigned type follows its signed one. */
    return integers[size] + (type.kind < CXType_Char_S);
}

static uint32_t reflect(struct embedding *embedding, CXType written, int depth);

static void reflect_struct(struct embedding *embedding, CXType record, struct bundle_type *type,
                           int depth)
{
    struct fields fields = types_fields(embedding->arena, record);
    if (!fields.is_plain)
        return;
    type->kind = TYPE_STRUCT;
    for (size_t i = 0; i < fields.count; i++) {
        struct bundle_field field = {
            parse_text(embedding->arena, clang_getCursorSpelling(fields.items[i])),
            clang_Cursor_getOffsetOfField(fields.items[i]) / 8,
            reflect(embedding, clang_getCursorType(fields.items[i]), depth + 1)};
        LIST_ADD(embedding->arena, type->fields, type->field_count, field);
    }
}

static const char *spell(struct arena *arena, CXType type, bool is_pointer)
{
    static const char *const prefixes[] = {"const ", "__private ", "__constant "};
    const char *spelling = parse_text(arena, clang_getTypeSpelling(type));
    for (size_t i = 0; !is_pointer && i < COUNT_OF(prefixes); i++)
        if (strncmp(spelling, prefixes[i], strlen(prefixes[i])) == 0)
            spelling += strlen(prefixes[i]);
    return spelling;
}

static uint32_t reflect(struct embedding *embedding, CXType written, int depth)
{
    CXType real = clang_getCanonicalType(written);
    long long size = clang_Type_getSizeOf(real);
    struct bundle_type type = {spell(embedding->arena, written, real.kind == CXType_Pointer),
                               TYPE_OPAQUE, .size = size > 0 && size <= UINT32_MAX ? size : 0};
    if (real.kind == CXType_Enum) {
        type.is_enum = true;
        real = clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(real)));
    }
    bool is_array = real.kind == CXType_ConstantArray || real.kind == CXType_IncompleteArray;
    bool may_descend = depth < BUNDLE_TYPE_DEPTH_LIMIT - 1 && size <= UINT32_MAX;
    if ((type.scalar = scalar_of(real))) {
        type.kind = TYPE_SCALAR;
    } else if (real.kind == CXType_Pointer) {
        type.kind = TYPE_POINTER;
    } else if (is_array && may_descend) {
        CXType element = clang_getArrayElementType(written);
        type.kind = TYPE_ARRAY;
        type.element =
            reflect(embedding, element.kind ? element : clang_getArrayElementType(real), depth + 1);
        type.length = type.size ? clang_getArraySize(real) : 0;
    } else if (real.kind == CXType_Record && type.size && may_descend) {
        reflect_struct(embedding, real, &type, depth);
    }
    return draft_type(&embedding->draft, type);
}

uint32_t types_reflect(struct embedding *embedding, CXType type)
{
    return reflect(embedding, type, 0);
}
