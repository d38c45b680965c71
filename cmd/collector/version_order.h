/* Orders the names of releases by their numbers, where those leave no doubt. */
#pragma once

enum version_order { VERSION_OLDER = -1, VERSION_SAME, VERSION_NEWER, VERSION_UNORDERED };

/* How `version` stands to `other`. It knows forms such as 1.10, v2.0-rc1, shop@1.5 and
 * 1:2.36-9+deb12u4. Two that first differ in a hash or in an unknown word are unordered. */
enum version_order version_compare(const char *version, const char *other);
