#include "lib/runtimes/node/layout.h"

#include "lib/base/array.h"

static const struct v8_layout layouts[] = {
    {
        /* Node.js 20 */
        .major = 11,
        .minor = 3,
        .closure_shared = 24,
        .shared_name = 16,
        .shared_script = 32,
        .scope_locals = 32,
        .bytecode_positions = 32,
        .bytecode_header = 54,
        .code_data = 16,
        .code_flags = 48,
        .code_size = 56,
        .baseline_kind = 11,
        .literals_index = 2,
        .inlinings_index = 7,
        .safepoint_count = 0,
        .first_frame_opcode = 23,
        .descriptors_header = 24,
        .position_flag_bits = 1,
        .bytecode_sizes = "11111234556212111112442223222111233342244244344333444545333333333333333"
                          "33333333322221112224554565345556445533333333222215412414342333311142222"
                          "22222222222222222242335211112112454412211111111111111111",
        .wide_operands = "00000123423101000001331112111000022231133133133222333333222222222222222"
                         "22222222211110001113443454234423224422222222111102201202221222200031111"
                         "11111111111111111131224100001001343301100000000000000000",
        .translation_operands = "103311313111112111111115333401111121",
    },
    {
        /* Node.js 22 */
        .major = 12,
        .minor = 4,
        .closure_shared = 32,
        .shared_name = 16,
        .shared_script = 32,
        .scope_locals = 32,
        .bytecode_positions = 24,
        .bytecode_header = 64,
        .code_data = 8,
        .code_flags = 48,
        .code_size = 52,
        .baseline_kind = 10,
        .literals_index = 2,
        .inlinings_index = 7,
        .safepoint_count = 0,
        .first_frame_opcode = 0,
        .descriptors_header = 24,
        .position_flag_bits = 1,
        .bytecode_sizes = "11111234556212111112442223222111233342422442443443533444545333333333333"
                          "33333333333322221112224554565345556445533333333312221154124143423333111"
                          "4222222222222222222222242335211112112454412211111111111111111",
        .wide_operands = "00000123423101000001331112111000022231311331331332422333333222222222222"
                         "22222222222211110001113443454234423224422222222201110022012022212222000"
                         "3111111111111111111111131224100001001343301100000000000000000",
        .translation_operands = "5333213432103311111111111111111101111121",
    },
    {
        /* Node.js 24 */
        .major = 13,
        .minor = 6,
        .closure_shared = 32,
        .shared_name = 24,
        .shared_script = 40,
        .scope_locals = 48,
        .bytecode_positions = 24,
        .bytecode_header = 64,
        .code_data = 8,
        .code_flags = 52,
        .code_size = 56,
        .baseline_kind = 10,
        .literals_index = 3,
        .inlinings_index = 8,
        .safepoint_count = 4,
        .first_frame_opcode = 0,
        .descriptors_header = 24,
        .position_flag_bits = 1,
        .bytecode_sizes = "11111234556212111112444222232221112333424224442444344353344454533333333"
                          "33333333333333332222112222455456534555644553333333331222115412414342333"
                          "311142222222222422222222222244235211112112454412211111111111111111",
        .wide_operands = "00000123423101000001333111121110000222313113331333133242233333322222222"
                         "22222222222222221111001111344345423442322442222222220111002201202221222"
                         "200031111111111311111111111133124100001001343301100000000000000000",
        .translation_operands = "643321343331003311101111111111111111101111121",
    },
    {
        /* Node.js 25 */
        .major = 14,
        .minor = 1,
        .closure_shared = 32,
        .shared_name = 24,
        .shared_script = 40,
        .scope_locals = 48,
        .bytecode_positions = 24,
        .bytecode_header = 64,
        .code_data = 8,
        .code_flags = 52,
        .code_size = 56,
        .baseline_kind = 10,
        .literals_index = 3,
        .inlinings_index = 8,
        .safepoint_count = 4,
        .first_frame_opcode = 0,
        .descriptors_header = 32,
        .position_flag_bits = 2,
        .bytecode_sizes = "11111234556212111112444222232221112333424224442444344353344454523333333"
                          "33333433333333333322221122224554565345556445533333333312221154124143423"
                          "3333111422222222224222222222222442352411112112454412211111111111111111",
        .wide_operands = "00000123423101000001333111121110000222313113331333133242233333312222222"
                         "22222222222222222211110011113443454234423224422222222201110022012022212"
                         "2222000311111111113111111111111331241300001001343301100000000000000000",
        .translation_operands = "643321343331003311101111111111111111101111121",
    },
    {
        /* Node.js 26 */
        .major = 14,
        .minor = 6,
        .closure_shared = 32,
        .shared_name = 24,
        .shared_script = 40,
        .scope_locals = 48,
        .bytecode_positions = 24,
        .bytecode_header = 64,
        .code_data = 8,
        .code_flags = 52,
        .code_size = 56,
        .baseline_kind = 11,
        .literals_index = 3,
        .inlinings_index = 8,
        .safepoint_count = 4,
        .first_frame_opcode = 0,
        .descriptors_header = 32,
        .position_flag_bits = 2,
        .bytecode_sizes = "11111234556212111112444222232221112333424224442444344353344454533333333"
                          "33333433333333333322221122224554565345556445534444443312221154124143423"
                          "3333111422222222224222222222222442352511112112454412211111111111111111",
        .wide_operands = "00000123423101000001333111121110000222313113331333133242233333322222222"
                         "22222222222222222211110011113443454234423224421111112201110022012022212"
                         "2222000311111111113111111111111331241400001001343301000000000000000000",
        .translation_operands = "643321343331003311101111111111111111101111121",
    },
};

const struct v8_layout *v8_layout_for(uint64_t major, uint64_t minor)
{
    for (size_t i = 0; i < LENGTH(layouts); i++)
        if (layouts[i].major == major && layouts[i].minor == minor)
            return &layouts[i];
    return NULL;
}
