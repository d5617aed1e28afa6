fn store(index: u32, value: Item) {
    if index < len() { items[index] = value; }
}
