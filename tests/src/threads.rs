//! Threads and executors.

use futures::FutureExt;
use wycl::Error;
use wycl::prelude::*;

#[test]
fn eight_threads_get_their_own_results_and_errors() {
    let queue = &Queue::new().wait().unwrap();
    std::thread::scope(|scope| {
        for thread in 0..8u32 {
            scope.spawn(move || {
                let (x, typo) = (queue.upload(&[thread; 4096]).unwrap(), format!("typo{thread}"));
                for round in 0..200 {
                    let sum = if thread % 2 == 0 { x.reduce(Sum).wait() } else { pollster::block_on(x.reduce(Sum).to_host()) };
                    assert_eq!(sum, Ok(4096 * u64::from(thread)));
                    if round % 50 == 0 {
                        let failure = x.reduce(Custom::binary(&typo)).wait();
                        assert!(matches!(failure, Err(Error::Shader { message, .. }) if message.contains(&typo)));
                    }
                }
            });
        }
    });
}

#[test]
fn threads_open_queues_at_once() {
    std::thread::scope(|scope| {
        for thread in 0..4u32 {
            scope.spawn(move || {
                for device in (0..5).flat_map(|_| wycl::Device::all().wait().unwrap()) {
                    let x = Queue::on(&device).wait().unwrap().upload(&[thread; 3]).unwrap();
                    assert_eq!(x.download().wait().unwrap(), [thread; 3]);
                }
            });
        }
    });
}

#[test]
fn futures_run_under_any_executor_and_may_be_dropped() {
    async fn work() -> wycl::Result<u64> {
        let (queue, values) = (Queue::new().await?, vec![2u32; 9_000_000]);
        let x = queue.upload(&values[..1000])?;
        drop(x.reduce(Sum).to_host());
        x.download().now_or_never();
        Stream::from_slice(&queue, &values).reduce(Sum).into_future().now_or_never();
        x.fill(3)?.await?;
        x.reduce(Sum).await
    }
    assert_eq!(pollster::block_on(work()), Ok(3000));
    assert_eq!(futures::executor::block_on(work()), Ok(3000));
    let tokio = tokio::runtime::Runtime::new().unwrap();
    assert_eq!(tokio.block_on(tokio.spawn(work())).unwrap(), Ok(3000));
}

/// The deepest WGSL within the limit compiles, however small the caller's stack is.
#[test]
fn deep_wgsl_on_a_small_stack() {
    let work = || {
        let queue = Queue::new().wait()?;
        let x = queue.upload(&[1u32, 70])?;
        let long_sum = x.map::<u32>(&format!("x{}", " + 1u".repeat(4000))).reduce(Max).wait()?;
        let branches: String =
            (1..1000).map(|n| format!(" else if x == {n}u {{ y = {}u; }}", 2 * n)).collect();
        let doubled =
            x.map::<u32>(&format!("var y = 0u; if x == 0u {{}}{branches} return y;")).wait();
        match doubled {
            // Mesa's software adapters would take only the first branches.
            Err(Error::LimitExceeded { .. }) => assert!(queue.device().name().contains("llvmpipe")),
            doubled => assert_eq!(doubled?.as_slice(), [2, 140]),
        }
        let chain: String = (0..4000).map(|n| format!("const c{n} = c{} + 1u;", n + 1)).collect();
        let chained = x.map::<u32>("x + c0").functions(&(chain + "const c4000 = 0u;"));
        assert_eq!(chained.reduce(Max).wait()?, 4070);
        Ok::<_, Error>(long_sum)
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap();
    assert_eq!(thread.join().unwrap(), Ok(4070));
}
