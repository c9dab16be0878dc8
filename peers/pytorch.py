"""Times PyTorch on the cases named as arguments. See README.md."""

import itertools
import math
import re
import statistics
import sys
import time

import numpy
import torch

# Each type with its bits of precision. PyTorch has few operations on u32 and u64, so they are
# timed as the signed types of the same width, holding data in the same order.
TYPES = {
    "u8": (torch.uint8, 8),
    "u32": (torch.int32, 32),
    "i32": (torch.int32, 32),
    "u64": (torch.int64, 64),
    "i64": (torch.int64, 64),
    "f16": (torch.float16, 11),
    "bf16": (torch.bfloat16, 8),
    "f32": (torch.float32, 24),
    "f64": (torch.float64, 53),
}
SEGMENTED_ITEMS = 1 << 26
call_numbers = itertools.count()


# The data, as host/src/cli/bench/data.rs makes it. An int64 tensor stands for 64-bit words.
def signed(word):
    return (word + 2**63) % 2**64 - 2**63


def shift_right(words, bits):
    """A logical shift; PyTorch's own copies the sign."""
    return (words >> bits) & ~(signed(1 << 63) >> bits << 1)


def mix(counters):
    z = (counters + 1) * signed(0x9E3779B97F4A7C15)
    z = (z ^ shift_right(z, 30)) * signed(0xBF58476D1CE4E5B9)
    z = (z ^ shift_right(z, 27)) * signed(0x94D049BB133111EB)
    return z ^ shift_right(z, 31)


def generate(type_name, distribution, seed, count, period):
    dtype, precision = TYPES[type_name]
    dropped = 64 - precision
    index = torch.arange(count, device="cuda")
    random = mix(index + (seed << 40))
    words = {
        "uniform": lambda: random,
        "equal": lambda: torch.full_like(random, 0x5555555555555555),
        "skewed": lambda: shift_right(random, random & 15),
        "sorted": lambda: index % period * ((2**64 - 1) // period),
        "reversed": lambda: ~(index % period * ((2**64 - 1) // period)),
        "few-valued": lambda: mix(random & 15),
        "small-range": lambda: (random & 1023) << dropped,
        "normal": lambda: sum(shift_right(mix(random + term), 2) for term in range(4)),
        "categories": lambda: mix(shift_right(random, 32) % 1000),
        "zipf": lambda: mix(((2.0**53 / (shift_right(random, 11) + 1).double()) ** 3).clamp(max=4e9).long()),
        "sparse": lambda: random & mix(random) & mix(~random),
        "clustered": lambda: mix((random & 0xFFFF) % 30) + shift_right(random, 20),
    }[distribution]()
    if dtype.is_floating_point:
        centre = 0.5 if distribution == "normal" else 0.0
        return (shift_right(words, dropped).double() / 2.0**precision - centre).to(dtype)
    return ((words ^ signed(1 << 63) if dtype.is_signed else words) >> dropped).to(dtype)


def segment_offsets(shape):
    if shape.endswith("huge"):
        count = int(shape.removesuffix("huge"))
        lengths = numpy.full(count, -(-SEGMENTED_ITEMS // count))
    else:
        mean = 4 if shape == "powerlaw" else int(shape)
        counters = torch.arange(2 * SEGMENTED_ITEMS // mean + 1000, device="cuda") + (7 << 40)
        random = mix(counters).cpu().numpy().view(numpy.uint64)
        if shape == "powerlaw":
            lengths = numpy.minimum(4 / (((random >> 11) + 1) / 2.0**53) ** (1 / 1.1), 1e7)
        else:
            lengths = random % (2 * mean + 1)
    ends = lengths.astype(numpy.int64).cumsum()
    inner = ends[ends < SEGMENTED_ITEMS]
    return torch.from_numpy(numpy.concatenate([[0], inner, [SEGMENTED_ITEMS]])).int().cuda()


class Case:
    def __init__(self, name):
        self.name = name
        head, self.shape, *variants = name.split("/")
        pattern = rf"(.+?)(\d*)(?:_({'|'.join(TYPES)})(?:_(\d+))?)?"
        self.operation, inner, type_name, outer = re.fullmatch(pattern, head).groups()
        self.parameter = int(inner or outer or 0)
        self.type = type_name or "f32"
        self.dtype = TYPES[self.type][0]
        self.unaligned = "unaligned" in variants
        self.distribution = next((each for each in variants if each != "unaligned"), "uniform")
        self.seeds = itertools.count()

    def dimensions(self):
        return [1 << int(size[2:]) if size.startswith("2^") else int(size) for size in self.shape.split("x")]

    def input(self, *shape):
        """Returns the function from a call's number to its window."""
        items = math.prod(shape)
        stride = -(-(items + self.unaligned) // 256) * 256
        count = max((1 << 30) // self.dtype.itemsize, stride)
        pool = generate(self.type, self.distribution, next(self.seeds), count, stride)[self.unaligned :]
        return lambda call: pool[call % (count // stride) * stride :][:items].view(shape)

    def output(self, *shape, dtype=None):
        padded = torch.empty(math.prod(shape) + 3, dtype=dtype or self.dtype, device="cuda")
        return padded[3 * self.unaligned :][: math.prod(shape)].view(shape)

    def report(self, microseconds):
        print(f"{self.name},{statistics.median(microseconds[1:]):.3f},pytorch", flush=True)

    def time(self, items, call, *inputs):
        calls = 3 if items > 1 << 24 else 48
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        microseconds = []
        for _ in range(10):
            # Slicing is slow in Python and is no part of the operation.
            batch = [[window(number) for window in inputs] for number in itertools.islice(call_numbers, calls)]
            start.record()
            for windows in batch:
                call(*windows)
            end.record()
            end.synchronize()
            microseconds.append(start.elapsed_time(end) * 1000 / calls)
            # A batch only hides the cost of a launch, and some histograms take a second a call.
            if len(microseconds) > 1 and microseconds[-1] > 1000:
                calls = 1
        self.report(microseconds)


def host_to_host_add(case, n):
    a, b, out = torch.full([n], 0.25), torch.full([n], 0.5), torch.zeros(n)
    microseconds = []
    for _ in range(4):
        start = time.perf_counter()
        out.copy_(a.cuda() + b.cuda())
        microseconds.append((time.perf_counter() - start) * 1e6)
    case.report(microseconds)


def segmented_sum(case):
    offsets = segment_offsets(case.shape)
    call = lambda x: torch.segment_reduce(x, "sum", offsets=offsets, unsafe=True)
    case.time(SEGMENTED_ITEMS, call, case.input(SEGMENTED_ITEMS))


def sgemm(case, m, n=None, k=None):
    n, k = n or m, k or m
    out = case.output(m, n)
    case.time(m * n, lambda a, b: torch.mm(a, b, out=out), case.input(m, k), case.input(k, n))


def operation_on(case, shape):
    """The call for an operation whose inputs all have the case's shape, and how many it takes."""
    operation, k, n = case.operation, case.parameter, math.prod(shape)
    pairwise = {"add": torch.add, "sub": torch.sub, "mul": torch.mul, "div": torch.div}
    pairwise |= {"minimum": torch.minimum, "maximum": torch.maximum}
    with_indices = lambda *size: (case.output(*size), case.output(*size, dtype=torch.int64))
    out = case.output(n)
    match operation:
        case "div" if not case.dtype.is_floating_point:
            return (lambda a, b: torch.div(a, b, rounding_mode="trunc", out=out)), 2
        case _ if operation in pairwise:
            return (lambda a, b, call=pairwise[operation]: call(a, b, out=out)), 2
        case "scale_add":
            return (lambda a, b: torch.add(b, a, alpha=3, out=out)), 2
        case "fill":
            return (lambda: out.fill_(3)), 0
        case "sequence":
            return (lambda: torch.arange(n, out=out)), 0
        case "cast":
            return case.output(n, dtype=torch.float64).copy_, 1
        case "gather" | "scatter":
            places = (torch.arange(n, device="cuda") * 2654435761 % n).to(torch.int32 if operation == "gather" else torch.int64)
            if operation == "gather":
                return (lambda x: torch.index_select(x, 0, places, out=out)), 1
            return (lambda x: out.index_copy_(0, places, x)), 1
        case "sum" | "min" | "max":
            return getattr(torch, operation), 1
        case "argmin" | "argmax":
            call, found = getattr(torch, operation.removeprefix("arg")), with_indices()
            return (lambda x: call(x, 0, out=found)), 1
        case "dot" if case.dtype.is_floating_point:
            return torch.dot, 2
        case "row_sum":
            return (lambda x: torch.sum(x, 1)), 1
        case "row_min" | "row_max":
            call, found = getattr(torch, operation.replace("row_", "a")), case.output(shape[0])
            return (lambda x: call(x, 1, out=found)), 1
        case "scan":
            return (lambda x: torch.cumsum(x, 0, dtype=case.dtype, out=out)), 1
        case "select_half":
            half = 0.5 if case.dtype.is_floating_point else 0
            return (lambda x: x[x < half]), 1
        case "histogram" if case.type in ("u8", "f32", "f64"):
            return (lambda x: torch.histc(x, k or 256, 0, 255 if case.type == "u8" else 1)), 1
        case "top" | "row_top" | "bottom" | "row_bottom":
            best, largest = with_indices(*shape[:-1], k), operation.endswith("top")
            return (lambda x: torch.topk(x, k, largest=largest, out=best)), 1
        case "sort" | "argsort":
            ordered = with_indices(n)
            return (lambda x: torch.sort(x, stable=True, out=ordered)), 1
        case "transpose":
            flipped = case.output(*reversed(shape))
            return (lambda x: flipped.copy_(x.T)), 1
    return None, 0


def run(case):
    if case.operation == "segmented_sum" and case.dtype.is_floating_point:
        segmented_sum(case)
    elif case.operation == "sgemm":
        sgemm(case, *case.dimensions())
    elif case.operation == "host_to_host_add":
        host_to_host_add(case, *case.dimensions())
    elif not case.operation.startswith("segmented"):
        shape = case.dimensions()
        call, inputs = operation_on(case, shape)
        if call:
            case.time(math.prod(shape), call, *(case.input(*shape) for _ in range(inputs)))


def main():
    failed = False
    for name in sys.argv[1:]:
        try:
            run(Case(name))
        except Exception as error:
            print(f"{name}: {error!r}", file=sys.stderr)
            failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
