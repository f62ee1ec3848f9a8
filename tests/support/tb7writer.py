"""Writes VTune driver dumps, as docs/formats/tb7.md describes them."""
import struct

START = 5 * 10**12
PEBS_FIELDS = ("PEBS Data Linear Addr", "PEBS Data Source", "PEBS Latency")


class Dump:
    """An event is (name, sample-after value, group, core type). The clock runs at 2,000 MHz."""

    def __init__(self, *events, version=30, old_events=False, precise=False, model=0x3F):
        self.events = events or (("CPU_CLK_UNHALTED.THREAD", 2000, 0, None),)
        self.version, self.old_events, self.precise = version, old_events, precise
        self.model, self.modules, self.samples = model, [], []
        self.record_size = 72 if precise else 48
        self.samples_offset = 0

    def module(self, pid, address, size, path, flags=0, loaded=0):
        self.modules.append((pid, flags, loaded and START + loaded, size, address, path))

    def sample(self, ip, time=0, event=0, pid=10, tid=11, cpu=0, kernel=False, bits=64,
               pebs=(0, 0, 0)):
        record = struct.pack("<I4xQ8xHHIIIQ", event, ip, 0x10 if kernel else 0x33, cpu, tid, pid,
                             (bits == 64) << 29 | 0x4FF00000, START + time)
        self.samples.append(record + struct.pack("<3Q", *pebs) * self.precise)

    def old_event_section(self):
        """Listed in reverse, since the id is not the position."""
        entries, rest = b"", b""
        for number, (name, after, group, _) in reversed(list(enumerate(self.events))):
            at = 16 + 64 * len(self.events) + len(rest)
            entries += struct.pack("<II28xI13xB2xI4x", at + 8, len(name) + 1, at, group, after)
            rest += struct.pack("<II", 0, number) + name.encode() + b"\0"
        return bytes(16) + entries + rest

    def file(self, unfinished=None):
        """`unfinished` is "sizes" or "entries": what a crash left out of the tables."""
        out = bytearray(0x330 + 512 + 320)

        def text(value):
            return put(value.encode() + b"\0") | 1 << 63 if value else 0

        def put(content):
            out.extend(content)
            return len(out) - len(content)

        def entry(kind, content, count=1, size=0):
            return struct.pack("<QQQII8x", len(content), put(content), count, size, kind)

        version = (self.model >> 4) << 16 | 0x602 | (self.model & 15) << 4
        cpuid = struct.pack("<II4s4s4s4xII16x", 0, 15, b"Genu", b"ntel", b"ineI", 1, version)
        inner = [
            struct.pack("<QQQII8x", 320, 0x330 + 512, 1, 320, 0x29),
            entry(0x19, struct.pack("<60xI40xI60x", 4, 2000) + cpuid),
            entry(0x1A, struct.pack("<16xQ", text("customer-7"))),
            entry(0x1F, b"".join(struct.pack("<I4xIIQ16xQQ16xQQ56x", 144, *fields, 2**64 - 1,
                                             text(path)) for *fields, path in self.modules),
                  len(self.modules), 144)]
        top, stream = [struct.pack("<QQQII8x", 512, 0x330, 1, 512, 0x22)], []
        if self.old_events:
            top.append(entry(0x0E, self.old_event_section(), len(self.events), 64))
        else:
            stream.append(entry(0x24, b"".join(
                struct.pack("<IH2xI4xQQQ40x", 48, group, 1, after, text(name), text(core))
                for name, after, group, core in self.events), len(self.events), 48))
        fields = [(0, 48, 0)] + [(48 + 8 * i, 8, text(name))
                                 for i, name in enumerate(PEBS_FIELDS * self.precise)]
        layout = b"".join(struct.pack("<II4xI16xQ32x", 72, *field) for field in fields)
        stream.append(entry(0x25, layout * len(self.events), len(fields) * len(self.events), 72))
        put(b"end of a section")
        data = b"".join(self.samples)
        self.samples_offset = put(data)
        size, count = (0, 0) if unfinished else (len(data), len(self.samples))
        if unfinished != "entries":
            top.append(struct.pack("<QQQII8x", size, self.samples_offset, count,
                                   self.record_size, 1))
            stream.append(struct.pack("<QQQII8x", size, self.samples_offset, count, size, 0x26))
        put(b"" if unfinished else b"end data section")
        head = b"Sample7 " + struct.pack("<II", self.version, 20)
        for at, table in ((0, [head, *top]), (0x330, inner), (0x330 + 512, stream)):
            out[at:at + sum(map(len, table))] = b"".join(table)
        return bytes(out)


def simple(samples=300, *events, **options):
    """One process with two thirds of its samples in app.exe and the rest in the kernel."""
    dump = Dump(*events, **options)
    dump.module(10, 0x400000, 0x10000, "C:\\work\\app.exe", 0x1000)
    dump.module(0, 0xFFFFF80000000000, 0x10000, "C:\\WINDOWS\\ntoskrnl.exe", 0x1800)
    for i in range(samples):
        dump.sample((0x400000 if i % 3 else 0xFFFFF80000000000) + i % 4 * 16, i * 2_000_000,
                    cpu=i % 2, kernel=i % 3 == 0)
    return dump
