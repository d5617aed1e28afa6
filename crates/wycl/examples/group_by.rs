//! A table's group-by: statistics of sales for each shop, and then totals for customers with sparse 64-bit numbers.

use wycl::prelude::*;

#[derive(Clone, Copy, Element)]
struct Sale {
    customer: u64,
    shop: u32,
    price: f32,
}

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let rows =
        [(77 << 40, 2, 9.5), (12, 0, 4.0), (77 << 40, 0, 6.0), (5 << 50, 2, 0.5), (12, 2, 2.0)];
    let sales =
        queue.upload(&rows.map(|(customer, shop, price)| Sale { customer, shop, price }))?;
    let prices = sales.map(gpu!(|sale: Sale| sale.price));

    // In pandas: sales.groupby("shop").price.agg(["sum", "mean", "max"]).
    let shops = prices
        .reduce((Sum, Mean, Max))
        .by_key(sales.map(gpu!(|sale: Sale| sale.shop)), 3)
        .wait()?;
    assert_eq!((shops.as_slice()[0], shops.as_slice()[2]), ((10.0, 5.0, 6.0), (12.0, 4.0, 9.5)));

    // Keys that do not number their groups can be of any type.
    let customers = sales.map(gpu!(|sale: Sale| sale.customer));
    let (customers, totals) = prices.reduce(Sum).group_by(customers).wait()?;
    assert_eq!(
        (customers.as_slice(), totals.as_slice()),
        (&[12, 77 << 40, 5 << 50][..], &[6.0, 15.5, 0.5][..])
    );
    println!(
        "shops {:?}\ncustomers {:?} spent {:?}",
        shops.as_slice(),
        customers.as_slice(),
        totals.as_slice()
    );
    Ok(())
}
