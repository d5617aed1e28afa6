// Min and max fold scores, of which the highest wins. NaN has the top score; 0, which no number
// of a float type has, reads back as NaN too. `builtin/extreme.rs` gives LARGEST.

fn directed(rank: Rank) -> Rank { return rank_select(rank_reversed(rank), rank, LARGEST); }
fn score(value: Value) -> Rank { return rank_select(directed(value_rank(value)), rank_top(), value_is_nan(value)); }
