"""desktop-file-validate, a program on GLib."""
from model import Bug, Program, before, on_entry

FILE = "src/validate.c"

BUGS = [
    Bug("version-error", "handle_version_key", "version 1.0 has no validator", "",
        on_entry(FILE, "handle_version_key", 'g_error("version %s has no validator", value);')),
    Bug("icon-error", "handle_icon_key", "no icon theme is loaded", "",
        on_entry(FILE, "handle_icon_key", 'g_error("no icon theme is loaded");')),
    Bug("null-key", "validate_keys_for_current_group", "key != NULL", "",
        before(FILE, "validate_keys_for_current_group", "g_assert (key != NULL);", "key = NOTHING;")),
    Bug("boolean-comparison", "validate_boolean_key", '"false" == "true"', "",
        on_entry(FILE, "validate_boolean_key", 'g_assert_cmpstr(value, ==, "true");')),
    Bug("huge-allocation", "handle_categories_key", "failed to allocate 1152921504606846976 bytes", "",
        on_entry(FILE, "handle_categories_key", "g_free(g_malloc((gsize)1 << 60));")),
    Bug("fatal-critical", "handle_exec_key", "assertion 'string != NULL' failed", "",
        on_entry(FILE, "handle_exec_key", 'g_strfreev(g_strsplit(NOTHING, " ", 0));')),
    Bug("comment-wild-table", "handle_comment_key", "", "",
        on_entry(FILE, "handle_comment_key", "kf->current_keys = (GHashTable *)((char *)NOTHING + 0x7000000);")),
]

PROGRAMS = [Program("glib", """
    touch config.h
    $CC $FLAGS -w -I. -DVERSION='"0"' -o validate src/validator.c src/validate.c src/keyfileutils.c src/mimeutils.c \\
        $(pkg-config --cflags --libs glib-2.0)
    """, """
    printf '%s\\n' '[Desktop Entry]' Version=1.0 Type=Application Name=Clock 'Comment=Tells the time' Icon=clock \\
        Exec=clock Terminal=false 'Categories=Utility;' > clock.desktop
    G_DEBUG=fatal-criticals $BUILT/validate clock.desktop
    """, BUGS, package="desktop-file-utils")]
