// Mesa's software adapters let an invocation make 65,535 iterations in all, and then leave each loop after its first.
// A kernel that runs users' loops there ends with this one, to find out. Its compiler may count a trip or two early.

fn wycl_private_probe_loops() {
    var trips = 0u;
    loop {
        trips++;
        if trips >= 4u + wycl_params.grid.zero { break; }
    }
    if trips < 4u { wycl_private_report_loop_cut(0u); }
}
