// A rank is an unsigned number that sorts as its value does.

alias Rank = wycl_u64;

fn rank_top() -> Rank { return Rank(0xffffffffu, 0xffffffffu); }
fn rank_reversed(rank: Rank) -> Rank { return Rank(~rank.lo, ~rank.hi); }
fn rank_less(a: Rank, b: Rank) -> bool { return wycl_u64_less(a, b); }
fn rank_max(a: Rank, b: Rank) -> Rank { return rank_select(a, b, rank_less(a, b)); }
fn rank_to_bits(rank: Rank) -> wycl_u64 { return rank; }
fn rank_from_bits(bits: wycl_u64) -> Rank { return bits; }

fn rank_select(a: Rank, b: Rank, take_b: bool) -> Rank {
    return Rank(select(a.lo, b.lo, take_b), select(a.hi, b.hi, take_b));
}
