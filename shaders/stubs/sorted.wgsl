// The tables of a search, and the order of its keys. A key is compared by its words, of which the first counts most.

const WORDS = 2u;
// Whether a needle goes after the keys that equal it.
const IS_RIGHT = true;
alias Words = array<u32, WORDS>;
alias sorted_Item = u32;

@group(0) @binding(2) var<storage, read> tree: array<vec4<u32>>;

fn sorted_load(place: u32) -> sorted_Item { return 0u; }
fn words_of(key: sorted_Item) -> Words { return Words(); }
fn precedes(a: Words, b: Words, if_equal: bool) -> bool { return false; }
