"""Edits programs and cores in place, to take away or to damage what an unwinder goes by."""
import io
from pathlib import Path

from elftools.elf.elffile import ELFFile

UNWIND_TABLES = (".eh_frame", ".eh_frame_hdr", ".debug_frame", ".ARM.exidx", ".ARM.extab")


class Elf:
    """As a context manager, it writes its changes back."""

    def __init__(self, path):
        self.path = Path(path)
        self.data = bytearray(self.path.read_bytes())
        self.parsed = ELFFile(io.BytesIO(bytes(self.data)))
        self.word_size = self.parsed.elfclass // 8
        self.byte_order = "little" if self.parsed.little_endian else "big"
        self.segments = [self.parsed._get_segment_header(i) for i in range(self.parsed.num_segments())]
        self.loads = [segment for segment in self.segments if segment.p_type == "PT_LOAD"]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.path.write_bytes(self.data)

    def offset_of(self, address):
        """None if the file does not hold the byte."""
        return next((load.p_offset + address - load.p_vaddr for load in self.loads
                     if 0 <= address - load.p_vaddr < load.p_filesz), None)

    def write(self, address, data):
        """Writes as much as the file holds of that memory."""
        for load in self.loads:
            start, end = max(address, load.p_vaddr), min(address + len(data), load.p_vaddr + load.p_filesz)
            if start < end:
                offset = load.p_offset + start - load.p_vaddr
                self.data[offset:offset + end - start] = data[start - address:end - address]

    def encode(self, word):
        return word.to_bytes(self.word_size, self.byte_order)

    def words_from(self, address):
        """Each address and word, up to the end of the segment."""
        load = self.load_at(address)
        for place in range(address - address % self.word_size, load.p_vaddr + load.p_filesz, self.word_size):
            offset = load.p_offset + place - load.p_vaddr
            yield place, int.from_bytes(self.data[offset:offset + self.word_size], self.byte_order)

    def load_at(self, address):
        return next(load for load in self.loads if 0 <= address - load.p_vaddr < load.p_memsz)

    def undump_from(self, address):
        """Makes a core lack the rest of a segment."""
        load = self.load_at(address)
        load.p_filesz = min(load.p_filesz, address - load.p_vaddr)
        offset = self.parsed["e_phoff"] + self.segments.index(load) * self.parsed["e_phentsize"]
        self.data[offset:offset + self.parsed["e_phentsize"]] = self.parsed.structs.Elf_Phdr.build(load)

    def section(self, name):
        return self.parsed.get_section_by_name(name)

    def symbol(self, name):
        return self.section(".symtab").get_symbol_by_name(name)[0]

    def blank_section(self, name):
        section = self.section(name)
        self.data[section["sh_offset"]:section["sh_offset"] + section["sh_size"]] = bytes(section["sh_size"])

    def drop_section_headers(self):
        header = self.parsed.header.copy()
        header.e_shoff = header.e_shnum = header.e_shstrndx = 0
        self.data[:header.e_ehsize] = self.parsed.structs.Elf_Ehdr.build(header)

    @property
    def build_id(self):
        return next(self.section(".note.gnu.build-id").iter_notes())["n_desc"]
