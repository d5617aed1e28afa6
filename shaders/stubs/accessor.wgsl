// The memory behind an accessor. A real shader has generated code in place of this file.

struct Item { stub: u32 }

// The buffer as an array of its elements, where the host lays them out as WGSL does.
var<private> buffer_items: array<Item, 1>;
// The first element's address, the bytes from one element to the next, and the length.
fn placement() -> vec3<u32> { return vec3(0u); }
fn load_at(address: u32) -> Item { return Item(); }
fn store_at(address: u32, value: Item) {}
// What a store and a load would make of `value`.
fn rounded(value: Item) -> Item { return value; }

// An item as workgroup memory holds it, which is with no bool in it.
struct Shared { stub: u32 }

fn to_shared(value: Item) -> Shared { return Shared(); }
fn from_shared(held: Shared) -> Item { return Item(); }
