fn run_init(first: u32, last: u32, init: op_Output) -> op_Output {
    return op_finish(op_combine(op_seed(init), fold_range(first, last)));
}
