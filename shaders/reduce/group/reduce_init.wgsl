fn run_init(value: op_Value, init: op_Output) -> op_Output {
    return op_finish(op_combine(op_seed(init), fold_values(value)));
}
