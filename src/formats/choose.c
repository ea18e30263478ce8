/* Choosing one stream of a catalog. */
#include "base/text.h"
#include "formats/catalog.h"

#include <string.h>

/* Whether the character at `at` belongs to a word. A decimal point does, so that "8Hz" does not
 * match "12.8Hz". */
static bool is_in_word(const char *name, const char *at) {
    return plait_is_digit(*at) || (plait_to_lower(*at) >= 'a' && plait_to_lower(*at) <= 'z') ||
           (*at == '.' && at > name && plait_is_digit(at[-1]) && plait_is_digit(at[1]));
}

static bool has_words(const plait_catalog_entry *entry, const char *words) {
    const char *name = entry->name;
    for (const char *start = name; *start; start++) {
        size_t same = 0;
        while (words[same] && plait_to_lower(start[same]) == plait_to_lower(words[same]))
            same++;
        if (same > 0 && !words[same] && !is_in_word(name, start + same) &&
            (start == name || !is_in_word(name, start - 1)))
            return true;
    }
    return false;
}

static bool has_name(const plait_catalog_entry *entry, const char *name) {
    return strcmp(entry->name, name) == 0;
}

static bool is_principal(const plait_catalog_entry *entry, const char *name) {
    (void)name;
    return entry->location.principal;
}

/* How many entries pass the test. `*index` is the last of them. */
static int count_matches(const plait_catalog *catalog,
                         bool (*test)(const plait_catalog_entry *, const char *), const char *name,
                         int *index) {
    int matches = 0;
    for (int i = 0; i < catalog->count; i++) {
        if (test(&catalog->entries[i], name)) {
            matches++;
            *index = i;
        }
    }
    return matches;
}

bool plait_catalog_selects(const plait_catalog *catalog, int index, const char *name) {
    int named = 0;
    if (!name)
        return catalog->entries[index].location.principal;
    return count_matches(catalog, has_name, name, &named) > 0
               ? index == named
               : has_words(&catalog->entries[index], name);
}

static plait_status ask_for_stream(const plait_catalog *catalog, const char *name, int matches) {
    plait_text text = {0};
    if (name)
        plait_text_format(&text, "%s stream named like '%s'", matches ? "more than one" : "no",
                          name);
    else
        plait_text_format(&text, "%d streams", catalog->count);
    plait_text_append(&text, ": give option `stream` one of");
    for (int i = 0; i < catalog->count; i++)
        plait_text_format(&text, "%s '%s'", i ? "," : "", catalog->entries[i].name);
    plait_fail(PLAIT_ERROR_ARGUMENT, "'%s' has %s", catalog->path, plait_text_string(&text));
    plait_text_release(&text);
    return PLAIT_ERROR_ARGUMENT;
}

plait_status plait_catalog_find(const plait_catalog *catalog, const char *name, int *index) {
    *index = 0;
    if (!name && catalog->count == 1)
        return PLAIT_OK;
    int matches = count_matches(catalog, name ? has_name : is_principal, name, index);
    if (name && matches == 0)
        matches = count_matches(catalog, has_words, name, index);
    if (matches == 0 && catalog->count == 1) /* detection may have failed: report that */
        PLAIT_TRY(plait_catalog_check(catalog, 0));
    return matches == 1 ? PLAIT_OK : ask_for_stream(catalog, name, matches);
}
