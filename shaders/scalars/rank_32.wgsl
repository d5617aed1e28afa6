// A rank is an unsigned number of RANK_BITS that sorts as its value does.

alias Rank = u32;

fn rank_top() -> Rank { return 0xffffffffu >> (32u - RANK_BITS); }
fn rank_reversed(rank: Rank) -> Rank { return rank ^ rank_top(); }
fn rank_less(a: Rank, b: Rank) -> bool { return a < b; }
fn rank_max(a: Rank, b: Rank) -> Rank { return max(a, b); }
fn rank_select(a: Rank, b: Rank, take_b: bool) -> Rank { return select(a, b, take_b); }
fn rank_to_bits(rank: Rank) -> wycl_u64 { return wycl_u64(rank, 0u); }
fn rank_from_bits(bits: wycl_u64) -> Rank { return bits.lo; }
