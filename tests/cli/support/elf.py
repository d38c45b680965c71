"""A small ELF reader and core writer, for any word size and byte order."""
import struct
from collections import namedtuple
from dataclasses import dataclass

ET_EXEC, ET_DYN, ET_CORE = 2, 3, 4
PT_LOAD, PT_DYNAMIC, PT_NOTE, PT_GNU_EH_FRAME, PT_ARM_EXIDX = 1, 2, 4, 0x6474E550, 0x70000001
PF_X, PF_W, PF_R = 1, 2, 4
PN_XNUM = 0xFFFF
NT_PRSTATUS, NT_PRPSINFO, NT_AUXV, NT_FILE = 1, 3, 6, 0x46494C45
AT_PAGESZ, AT_RANDOM = 6, 25

Note = namedtuple("Note", "owner type body")
Section = namedtuple("Section", "address offset data")


@dataclass
class Segment:
    address: int
    size: int
    data: bytes = b""
    flags: int = PF_R | PF_W
    type: int = PT_LOAD
    physical_address: int = 0
    hole: int = 0  # zeros that follow the data in the file, and take no disk
    offset: int = 0  # where it was read from, or last written

    def __contains__(self, address):
        return self.type == PT_LOAD and 0 <= address - self.address < self.size


class Elf:
    """Change its fields, `notes` and `segments` (which leaves out PT_NOTE), then write() it."""

    def __init__(self, data):
        self.data = data
        self.wide, self.order = data[4] == 2, "<>"[data[5] - 1]
        (self.type, self.machine, _, _, table, self._sections, self.flags, _, entry_size, count, self._section_size,
         self._section_count, self._names) = self.unpack("HHIWWWIHHHHHH", data, 16)
        if count == PN_XNUM:
            count = self._section_header(0)[7]
        every = [self._read_segment(table + index * entry_size) for index in range(count)]
        self.segments = [segment for segment in every if segment.type != PT_NOTE]
        self.note_bytes = b"".join(segment.data for segment in every if segment.type == PT_NOTE)
        self.notes = list(self._read_notes()) if self.type == ET_CORE else []

    def _format(self, fields):
        return self.order + fields.replace("W", "Q" if self.wide else "I")

    def pack(self, fields, *values):
        """As struct.pack, with W for a word."""
        return struct.pack(self._format(fields), *values)

    def unpack(self, fields, data, offset=0):
        return struct.unpack_from(self._format(fields), data, offset)

    def _read_segment(self, at):
        if self.wide:
            kind, flags, offset, address, physical, stored, size = self.unpack("IIWWWWW", self.data, at)
        else:
            kind, offset, address, physical, stored, size, flags = self.unpack("IWWWWWI", self.data, at)
        return Segment(address, size, self.data[offset:offset + stored], flags, kind, physical, offset=offset)

    def _read_notes(self):
        at = 0
        while at < len(self.note_bytes):
            owner_size, size, kind = self.unpack("III", self.note_bytes, at)
            body = at + 12 + owner_size + -owner_size % 4
            yield Note(self.note_bytes[at + 12:at + 11 + owner_size], kind, self.note_bytes[body:body + size])
            at = body + size + -size % 4

    def _section_header(self, index):
        return self.unpack("IIWWWWII", self.data, self._sections + index * self._section_size)

    def section(self, name):
        names = self._section_header(self._names)[4]
        for index in range(self._section_count):
            name_offset, _, _, address, offset, size, _, _ = self._section_header(index)
            if self.data.startswith(name.encode() + b"\0", names + name_offset):
                return Section(address, offset, self.data[offset:offset + size])
        return None

    def segment_at(self, address):
        return next(segment for segment in self.segments if address in segment)

    def note(self, kind):
        return next(note for note in self.notes if note.type == kind)

    def pack_note(self, note):
        owner = note.owner + b"\0"
        return b"".join((self.pack("III", len(owner), len(note.body), note.type), owner, bytes(-len(owner) % 4),
                         note.body, bytes(-len(note.body) % 4)))

    def pack_header(self, count, sections=0):
        sizes = (64, 56, 64) if self.wide else (52, 32, 40)
        return self.data[:16] + self.pack("HHIWWWIHHHHHH", self.type, self.machine, 1, 0, sizes[0], sections,
                                          self.flags, sizes[0], sizes[1], min(count, PN_XNUM),
                                          sizes[2] if sections else 0, bool(sections), 0)

    def pack_segment(self, segment):
        middle = (segment.offset, segment.address, segment.physical_address, len(segment.data) + segment.hole,
                  segment.size)
        if self.wide:
            return self.pack("IIWWWWWW", segment.type, segment.flags, *middle, 1)
        return self.pack("IWWWWWIW", segment.type, *middle, segment.flags, 1)

    def write(self, path, notes_last=False):
        """The contents go in the order of `segments`, with nothing between them."""
        notes = Segment(0, 0, b"".join(map(self.pack_note, self.notes)), 0, PT_NOTE)
        table = [notes, *self.segments]
        contents = [*self.segments, notes] if notes_last else table
        end = len(self.pack_header(0)) + len(table) * len(self.pack_segment(notes))
        for segment in contents:
            segment.offset = end
            end += len(segment.data) + segment.hole
        extended = len(table) >= PN_XNUM
        with open(path, "wb") as file:
            file.write(self.pack_header(len(table), end if extended else 0))
            file.writelines(map(self.pack_segment, table))
            for segment in contents:
                file.write(segment.data)
                if segment.hole:
                    file.seek(segment.hole, 1)
            if extended:
                file.write(self.pack("IIWWWWIIWW", 0, 0, 0, 0, 0, 1, 0, len(table), 0, 0))
            file.truncate()
        return path
