//! The built-in application: order entry in the manner of TPC-C, at a small scale.

pub mod invariants;
pub mod population;
pub mod schema;
mod transactions;

use fastrand::Rng;

use crate::cluster::UserNo;
use crate::commands::Commands;
use crate::config::{Mix, WorkloadConfig};
use crate::response::Reply;
use transactions::Clerk;

/// How many of 1,000 transactions are of each kind. The rest are order status.
struct Weights {
    new_order: u32,
    payment: u32,
    delivery: u32,
    stock_level: u32,
}

/// Chosen to give the published shares of A1/N1 and ET/BT: 5.2% and 5.9%, or 19.8% and 4.7%.
/// Deliveries outnumber new orders, so that the backlog stays short.
const fn weights(mix: Mix) -> Weights {
    match mix {
        Mix::Update | Mix::ReadOnly => {
            Weights { new_order: 25, payment: 86, delivery: 35, stock_level: 150 }
        }
        Mix::UpdateHeavy => {
            Weights { new_order: 80, payment: 610, delivery: 110, stock_level: 195 }
        }
    }
}

/// One user of the application.
pub struct Terminal {
    rng: Rng,
}

impl Terminal {
    pub fn new(seed: u64, number: UserNo) -> Self {
        Self {
            rng: Rng::with_seed(seed ^ u64::from(number).wrapping_mul(0x9e37_79b9_7f4a_7c15))
                .fork(),
        }
    }

    /// The next pause as a share of the mean: exponential, so that arrivals are Poisson.
    pub fn pause_share(&mut self) -> f64 {
        -f64::from((1.0 - self.rng.f32()).ln())
    }

    /// Runs one transaction. After a refusal the caller backs out.
    pub async fn transact(
        &mut self,
        session: &mut impl Commands,
        config: &WorkloadConfig,
    ) -> Reply<()> {
        let (rng, weights) = (&mut self.rng, weights(config.mix));
        let hot = config.hot_pct > 0.0 && rng.f64() * 100.0 < config.hot_pct;
        let warehouse = if hot { 1 } else { rng.i64(1..=config.warehouses.into()) };
        let district = schema::DISTRICT.key(warehouse, rng.i64(0..schema::DISTRICTS));
        let mut draw = rng.u32(0..1000);
        let mut drawn = |weight| draw.checked_sub(weight).map(|rest| draw = rest).is_none();
        let mut clerk =
            Clerk { session, rng, warehouse, district, updates: config.mix != Mix::ReadOnly };
        if drawn(weights.new_order) {
            Box::pin(clerk.new_order()).await
        } else if drawn(weights.payment) {
            Box::pin(clerk.payment()).await
        } else if drawn(weights.delivery) {
            Box::pin(clerk.delivery()).await
        } else if drawn(weights.stock_level) {
            Box::pin(clerk.stock_level()).await
        } else {
            Box::pin(clerk.order_status()).await
        }
    }
}
