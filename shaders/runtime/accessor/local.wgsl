// Prelude: Item, Shared and its conversions, LEN.

var<workgroup> items: array<Shared, max(LEN, 1u)>;

fn len() -> u32 { return LEN; }
fn load(index: u32) -> Item { return from_shared(items[index]); }

fn store(index: u32, value: Item) {
    if index < LEN { items[index] = to_shared(value); }
}
