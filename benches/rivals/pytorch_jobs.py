"""PyTorch's rates for the suite `jobs`, in the lines of `pytorch.py`."""

from functools import partial

import torch
from pytorch import report_call, sum_by_group, sum_by_key
from pytorch_indices import below

TILES = 128
DAY = 1500
SMALL_COLUMNS = {"discount": 11, "tax": 9, "flag": 3, "status": 2}

Csr = tuple[torch.Tensor, torch.Tensor, torch.Tensor]
Columns = dict[str, torch.Tensor]


def next_tokens(logits: torch.Tensor) -> torch.Tensor:
    """The job of the example `sampling`."""
    best, tokens = logits.topk(40)
    chances = (best.float() / 0.8).softmax(-1)
    kept = chances.masked_fill(chances.cumsum(-1) - chances >= 0.9, 0)
    return tokens.gather(-1, kept.multinomial(1))


def neighbours(points: torch.Tensor, around: torch.Tensor, primes: torch.Tensor) -> torch.Tensor:
    """The job of the example `neighbours`. A pair is one number."""
    bucket_count = 1 << (len(points) - 1).bit_length()

    def bucket_of(cells: torch.Tensor) -> torch.Tensor:
        x, y, z = (cells * primes).unbind(-1)
        return ((x ^ y ^ z) >> 8) & (bucket_count - 1)

    cells = points.floor().int()
    buckets, order = bucket_of(cells).sort(stable=True)
    offsets = offsets_of(buckets, bucket_count)
    visited = (cells[:, None] + around).view(-1, 3)
    looked_into = bucket_of(visited)
    starts = offsets[looked_into]
    counts = offsets[looked_into + 1] - starts
    visits = torch.repeat_interleave(counts)
    own = visits // 27
    other = order[(starts - counts.cumsum(0) + counts)[visits] + torch.arange(len(visits))]
    is_near = (points[own] - points[other]).square().sum(1) <= 1
    is_near &= (cells[other] == visited[visits]).all(1) & (own != other)
    return (own << 32 | other)[is_near].sort().values


def step_of_k_means(points: torch.Tensor, centres: torch.Tensor) -> float:
    """The job of the example `k_means`."""
    nearest, labels = torch.addmm(centres.square().sum(1), points, centres.T, alpha=-2).min(1)
    counts = torch.bincount(labels, minlength=len(centres))
    centres.copy_(sum_by_key(points, labels, len(centres)) / counts[:, None])
    return float(nearest.mean() + points.square().sum(1).mean())


def pricing_summary(items: Columns) -> tuple[torch.Tensor, ...]:
    """The first job of the example `queries`."""
    kept = (items["shipped"] <= DAY).nonzero()[:, 0]
    price, discount = items["price"][kept].long(), items["discount"][kept].long()
    revenue = price * (100 - discount)
    charge = revenue * (100 + items["tax"][kept])
    figures = torch.stack([items["quantity"][kept].long(), price, revenue, charge, discount])
    keys = items["flag"][kept] * 256 + items["status"][kept]
    groups, counts = keys.unique(return_counts=True)
    # So few groups would make the atomics of `index_add_` wait for each other.
    sums = torch.stack([(figures * (keys == group)).sum(1) for group in groups])
    return groups.cpu(), sums.cpu(), (sums / counts[:, None]).cpu(), counts.cpu()


def shipping_priority(items: Columns, orders: Columns, segments: torch.Tensor) -> torch.Tensor:
    """The second. It knows that the orders' keys differ, and leaves ties as they fall."""
    chosen = ((segments[orders["customer"]] == 2) & (orders["date"] < DAY)).nonzero()[:, 0]
    keys, order = orders["key"][chosen].sort()
    late = (items["shipped"] > DAY).nonzero()[:, 0]
    wanted = items["order"][late]
    places = torch.searchsorted(keys, wanted).clamp(max=len(keys) - 1)
    matches = (keys[places] == wanted).nonzero()[:, 0]
    joined = late[matches]
    revenue = items["price"][joined].long() * (100 - items["discount"][joined])
    revenues, best = sum_by_key(revenue, places[matches], len(keys)).topk(10)
    rows = chosen[order[best]]
    return torch.stack([keys[best], orders["date"][rows], orders["priority"][rows], revenues]).cpu()


def report_queries(count: int) -> None:
    orders = {"customer": below(count // 40, count // 4), "date": below(2400, count // 4)}
    orders |= {"key": torch.randint(1 << 62, [count // 4]), "priority": below(3, count // 4)}
    owners, quantity = below(count // 4, count), 1 + below(50, count)
    items = {"order": orders["key"][owners], "quantity": quantity}
    items["price"] = quantity * (900 + below(1100, count))
    items["shipped"] = (orders["date"][owners] + 1 + below(121, count)).short()
    items |= {name: below(end, count).short() for name, end in SMALL_COLUMNS.items()}
    report_call(f"a summary of {count} items", count, partial(pricing_summary, items))
    join = partial(shipping_priority, items, orders, below(5, count // 40))
    report_call(f"a join of {count} items", count, join)


def report_examples(rows: int, particles: int, points: int) -> None:
    logits = torch.empty(rows, 128_256).exponential_().half()
    report_call(f"sampling for {rows} rows", logits.numel(), partial(next_tokens, logits))
    places = (torch.rand(particles, 3) * (particles / 1.75) ** (1 / 3) * 64).floor() / 64
    around = torch.cartesian_prod(*[torch.arange(-1, 2, dtype=torch.int32)] * 3)
    primes = torch.tensor([73_856_093, 19_349_663, 83_492_791], dtype=torch.int32)
    job = partial(neighbours, places, around, primes)
    report_call(f"neighbours of {particles} particles", particles, job)
    cloud = torch.rand(points, 16)
    step = partial(step_of_k_means, cloud, cloud[:32].clone())
    report_call(f"a step of k-means on {points} points", points, step)


def offsets_of(keys: torch.Tensor, groups: int) -> torch.Tensor:
    return torch.searchsorted(keys, torch.arange(groups + 1))


def bin_splats(splats: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The job of the example `splat_tiles`."""
    centres, radii = splats[:, :2], splats[:, 2:3]
    low, high = ((centres + sign * radii).clamp(0, TILES - 1).int() for sign in (-1, 1))
    size = high - low + 1
    counts = size[:, 0] * size[:, 1]
    sources = torch.repeat_interleave(counts)
    ranks = torch.arange(len(sources)) - (counts.cumsum(0) - counts)[sources]
    first, width = low[sources], size[:, 0][sources]
    tiles = (first[:, 1] + ranks // width) * TILES + first[:, 0] + ranks % width
    keys, order = (tiles << 32 | splats[:, 3][sources].view(torch.int32)).sort(stable=True)
    return sources[order], offsets_of(keys >> 32, TILES * TILES)


def csr_and_transpose(
    rows: torch.Tensor, columns: torch.Tensor, x: torch.Tensor, side: int
) -> tuple[Csr, Csr]:
    """The job of the example `sparse_formats`."""
    places, sums = sum_by_group(rows.long() * side + columns, x)
    rows, columns = places // side, (places % side).int()
    by_column, order = columns.sort(stable=True)
    flipped = (offsets_of(by_column, side), rows[order], sums[order])
    return (offsets_of(rows, side), columns, sums), flipped


def report_splats_and_matrices(count: int) -> None:
    splats = torch.rand(count, 4) * torch.tensor([TILES, TILES, 0.75, 1])
    report_call(f"tiles of {count} splats", count, partial(bin_splats, splats))
    side = count // 16
    rows = below(side, count)
    columns = (rows + below(64, count) * 1009) % side
    job = partial(csr_and_transpose, rows, columns, torch.rand(count), side)
    report_call(f"CSR and its transpose of {count} entries", count, job)


if __name__ == "__main__":
    torch.set_default_device("cuda")
    report_examples(64, 1_000_000, 4_000_000)
    report_queries(10_000_000)
    report_splats_and_matrices(10_000_000)
