// Entries are keys with their tags. They are ordered by key and then by tag, so no two of a line tie, and
// any way to order them is stable.

// The entries that workgroup memory holds.
const SLOTS: u32 = 1024;
// Where all of a line's elements count and only their keys matter, tags are left out.
const HAS_TAGS: bool = true;
const SKIPS_NAN: bool = true;

struct Entry { key: Key, tag: u32 }

var<workgroup> low_words: array<u32, SLOTS>;
var<workgroup> high_words: array<u32, SLOTS>;
var<workgroup> held_tags: array<u32, SLOTS>;

// It follows all others.
fn no_entry() -> Entry { return Entry(largest_key(), NO_TAG); }

fn select_entry(a: Entry, b: Entry, takes_b: bool) -> Entry {
    return Entry(select_wide(a.key, b.key, takes_b), select(a.tag, b.tag, takes_b));
}

// The entry of an element, or none if it is left out.
fn entry_of(element: op_Value, tag: u32, is_there: bool) -> Entry {
    var counts = is_there && is_kept(element);
    if SKIPS_NAN { counts = counts && !is_nan(bits_of(element)); }
    return select_entry(no_entry(), Entry(key_of(bits_of(element)), tag), counts);
}

fn entry_at(line: Line, tag: u32) -> Entry { return entry_of(element_at(line, tag), tag, tag < line.end); }

fn precedes(a: Entry, b: Entry) -> bool {
    var is_less = a.key.lo < b.key.lo;
    if HAS_TAGS { is_less = wycl_u64_less(wycl_u64(a.tag, a.key.lo), wycl_u64(b.tag, b.key.lo)); }
    if KEY_BITS > 32u { is_less = select(a.key.hi < b.key.hi, is_less, a.key.hi == b.key.hi); }
    return is_less;
}

fn hold(slot: u32, entry: Entry) {
    low_words[slot] = entry.key.lo;
    if KEY_BITS > 32u { high_words[slot] = entry.key.hi; }
    if HAS_TAGS { held_tags[slot] = entry.tag; }
}

fn held(slot: u32) -> Entry {
    var entry = Entry(Key(low_words[slot], 0u), 0u);
    if KEY_BITS > 32u { entry.key.hi = high_words[slot]; }
    if HAS_TAGS { entry.tag = held_tags[slot]; }
    return entry;
}
