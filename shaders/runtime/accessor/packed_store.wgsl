fn store(index: u32, value: Item) {
    if index < len() { store_at(address(index), value); }
}
