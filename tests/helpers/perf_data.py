"""Writes perf.data files record by record, for what a real perf cannot be made to do here.

It follows perf_event_open(2) and perf.data-file-format.txt, and shares nothing with the reader.
"""
import struct
import subprocess

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER) = (1 << bit for bit in range(17))
USUAL = IP | TID | TIME | CALLCHAIN | CPU | PERIOD
KERNEL, USER, GUEST_KERNEL = 1, 2, 4
IN_KERNEL, IN_USER, DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
MONOTONIC, MONOTONIC_RAW = 1, 4
TEXT = 0xFFFFFFFF81000000


def u32(*values):
    return struct.pack(f"<{len(values)}I", *(value % 2**32 for value in values))


def u64(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    return text.encode() + bytes(8 - len(text.encode()) % 8)


def string(text):
    return u32(len(padded(text))) + padded(text)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def zstd_frame(data):
    """One uncompressed block, in a frame that states its size."""
    return u32(0xFD2FB528) + b"\xa0" + u32(len(data)) + u32(len(data) << 3 | 1)[:3] + data


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def build_id(path):
    return bytes.fromhex(output("readelf", "-n", path).split("Build ID: ")[1].split()[0])


def file_offset(path, label):
    """Where in the file objdump finds the code that it calls `label`."""
    listing = output("objdump", "-dF", path)
    return int(listing.split(f" <{label}> (File Offset: ")[1].split(")")[0], 16)


class Event:
    def __init__(self, name="cycles", fields=USUAL, ident=1, kind=0, config=0, read_format=0,
                 clock=None, timed_records=True, branch_type=0, period=1000):
        self.name, self.fields, self.ident, self.timed_records = name, fields, ident, timed_records
        flags = timed_records << 18 | (clock is not None) << 25
        self.start = u32(kind), u64(config, period, fields, read_format, flags, 0, 0, 0,
                                    branch_type, 0) + u32(0, clock or 0)

    def attr(self, size):
        return (self.start[0] + u32(size) + self.start[1] + bytes(size))[:size]

    def pack(self, *fields):
        return b"".join(data for bit, data in fields if self.fields & bit)


class Recording:
    def __init__(self, *events, attr_size=128):
        self.events = events or [Event()]
        self.attr_size = attr_size
        self.records = []
        self.features = {}

    def add(self, data):
        self.records.append(data)

    def side(self, kind, body, time, misc=USER, pid=0):
        event = self.events[0]
        trailer = event.pack((TID, u32(pid, pid)), (TIME, u64(time)), (ID, u64(event.ident)),
                             (STREAM_ID, u64(0)), (CPU, u64(0)), (IDENTIFIER, u64(event.ident)))
        self.add(record(kind, body + (trailer if event.timed_records else b""), misc))

    def comm(self, pid, name, time=0, tid=None, is_exec=False):
        self.side(3, u32(pid, tid or pid) + padded(name), time, is_exec << 13)

    def fork(self, pid, parent, time, tid=None):
        self.side(7, u32(pid, parent, tid or pid, parent) + u64(time), time, 0)

    def exit(self, pid, time):
        self.side(4, u32(pid, 1, pid, 1) + u64(time), time, 0)

    def mmap(self, pid, start, length, name, time=0, offset=0, mode=USER):
        self.side(1, u32(pid, pid) + u64(start, length, offset) + padded(name), time, mode)

    def mmap2(self, pid, start, length, name, time=0, inode=(0, 0, 0, 0), build=None):
        identity = u32(len(build)) + build.ljust(20, b"\0") if build else u32(*inode[:2]) + u64(*inode[2:])
        body = u32(pid, pid) + u64(start, length, 0) + identity + u32(5, 2) + padded(name)
        self.side(10, body, time, USER | bool(build) << 14)

    def kernel(self, text=TEXT):
        self.mmap(-1, text, 0x100000, "[kernel.kallsyms]_text", offset=text, mode=KERNEL)

    def end_round(self):
        self.add(record(68))

    def sample(self, pid, time, *chain, ip=None, mode=USER, cpu=0, tid=None, period=1000, event=0,
               read=b"", branches=u64(0)):
        """`chain` is leaf first, and gets the mark of its mode unless `ip` is given."""
        event = self.events[event]
        if ip is None:
            ip, chain = chain[0], (IN_KERNEL if mode == KERNEL else IN_USER, *chain)
        self.add(record(9, event.pack(
            (IDENTIFIER, u64(event.ident)), (IP, u64(ip)), (TID, u32(pid, tid or pid)),
            (TIME, u64(time)), (ADDR, u64(77)), (ID, u64(event.ident)), (STREAM_ID, u64(88)),
            (CPU, u32(cpu, 0)), (PERIOD, u64(period)), (READ, read),
            (CALLCHAIN, u64(len(chain), *chain)), (RAW, u32(12, 1, 2, 3)), (BRANCH_STACK, branches),
            (REGS_USER, u64(0)), (STACK_USER, u64(0)), (WEIGHT, u64(9)), (DATA_SRC, u64(9))), mode))

    def list_build_id(self, name, build, mode=USER):
        body = u32(-1) + build.ljust(20, b"\0") + u32(len(build)) + padded(name)
        self.features[2] = self.features.get(2, b"") + record(67, body, mode | 1 << 15)

    def all_features(self):
        described = b"".join(event.attr(self.attr_size) + u32(1) + string(event.name) + u64(event.ident)
                             for event in self.events)
        return sorted({12: u32(len(self.events), self.attr_size) + described, **self.features}.items())

    def save(self, path="perf.data"):
        ids = u64(*(event.ident for event in self.events))
        attrs = b"".join(event.attr(self.attr_size) + u64(104 + 8 * i, 8)
                         for i, event in enumerate(self.events))
        data, features = b"".join(self.records), self.all_features()
        data_at = 104 + len(ids) + len(attrs)
        table, contents = b"", b""
        for _, feature in features:
            table += u64(data_at + len(data) + 16 * len(features) + len(contents), len(feature))
            contents += feature
        header = b"PERFILE2" + u64(104, self.attr_size + 16, 104 + len(ids), len(attrs), data_at,
                                   len(data), 0, 0, sum(1 << bit for bit, _ in features), 0, 0, 0)
        with open(path, "wb") as file:
            file.write(header + ids + attrs + data + table + contents)

    def save_piped(self, path="perf.data"):
        attrs = [record(64, event.attr(self.attr_size) + u64(event.ident)) for event in self.events]
        features = [record(80, u64(bit) + feature) for bit, feature in self.all_features()]
        with open(path, "wb") as file:
            file.write(b"PERFILE2" + u64(16) + b"".join(attrs + features + self.records))


def app(*events, **options):
    """A recording in which process 7, app, has three objects that are on no machine."""
    recording = Recording(*events, **options)
    recording.comm(7, "app")
    for i, name in enumerate("abc", 1):
        recording.mmap(7, i * 0x1000, 0x1000, f"/absent/{name}")
    return recording


def calls_of(path, *labels, binary=None, **mapping):
    """A recording with a sample in each of a binary's functions. It maps the file as `path`."""
    recording = Recording()
    recording.comm(7, "app")
    recording.mmap2(7, 0x500000000000, 1 << 30, path, **mapping)
    for time, label in enumerate(labels, 1):
        recording.sample(7, time, 0x500000000000 + file_offset(binary or path, label) + 1)
    return recording
