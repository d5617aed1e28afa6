use fastrand::Rng;

use super::*;

#[test]
fn plans_fit_the_device_and_bound_their_loops() {
    let limits = |group_size, local_bytes, loop_trips| Limits {
        binding_bytes: 128 << 20,
        buffer_bytes: 256 << 20,
        group_size,
        groups: 1 << 31,
        local_bytes,
        loop_trips,
    };
    let planners = [
        Planner { limits: limits(1024, 48 << 10, 1 << 20), tuning: Tuning::GPU },
        Planner { limits: limits(256, 16 << 10, 1 << 20), tuning: Tuning::GPU },
        Planner { limits: limits(4, 16 << 10, Limits::SOFTWARE_LOOP_TRIPS), tuning: Tuning::GPU },
        Planner {
            limits: limits(1024, 32 << 10, Limits::SOFTWARE_LOOP_TRIPS),
            tuning: Tuning::CPU,
        },
    ];
    let rng = &mut Rng::with_seed(19);
    let mut size = |most: u64| {
        let top = most >> rng.u32(..=most.ilog2());
        rng.u64(1..=top)
    };
    for (round, planner) in planners.iter().cycle().take(40_000).enumerate() {
        let (lines, run_len) = (size(1 << 20), 1 << (round / 4 % 5));
        let (len, are_columns, may_be_unsure) =
            (size((1 << 30) / lines), lines > 1 && round % 3 == 0, round % 7 < 4);
        let work = Work {
            lines,
            len,
            are_columns,
            groups: size(1 << 24),
            cell_words: size(40) as u32,
            run_len,
            run_words: size(8) as u32,
            may_be_unsure,
        };
        let folding @ Folding { kernel, slots, teams, side, piece_len, .. } = planner.fold(work);
        let context = format!("{folding:?} for {work:?}");

        assert!(
            slots * kernel.slot_words * side <= kernel.local_words
                && 4 * kernel.local_words <= planner.limits.local_bytes,
            "{context}"
        );
        assert!(
            teams <= kernel.group_size
                && kernel.group_size <= planner.limits.group_size
                && side % teams == 0,
            "{context}"
        );
        assert!(
            if kernel.shares_slots {
                slots.is_power_of_two()
            } else {
                u64::from(slots) == work.groups
            },
            "{context}"
        );
        assert!(
            piece_len % u64::from(run_len) == 0 && (!may_be_unsure || kernel.depth * run_len <= 32),
            "{context}"
        );
        let has_atomics = round % 11 < 5;
        if let Some(few) = planner.few(work, has_atomics) {
            assert!(
                (work.groups + 1) * u64::from(few.group_size) <= few.slots.into(),
                "{few:?} for {work:?}"
            );
            assert!(
                4 * work.cell_words * few.slots <= planner.limits.local_bytes
                    && few.teams <= few.group_size
            );
            assert!(
                few.pieces * few.piece_len >= len
                    && few.piece_len <= MAX_CHAIN * u64::from(few.group_size / few.teams)
            );
        }
        // Each element may take a search among 2²⁴ edges.
        let trips = 25 * piece_len / u64::from(kernel.group_size / teams)
            + u64::from(6 * kernel.local_words / kernel.group_size);
        assert!(trips <= planner.limits.loop_trips, "{context}");
    }
}
