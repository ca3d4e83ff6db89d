//! Number types for profiles. Deserialising one fails if it is out of range.

use std::ops::Deref;

use serde::Deserialize;

/// Far beyond any real constant, and small enough that a time in seconds fits in nanoseconds.
const MOST: f64 = 1e6;

/// A number from 0 up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Amount(f64);

/// A number above 0, which can be divided by.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Positive(f64);

impl TryFrom<f64> for Amount {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let within = (0.0..=MOST).contains(&value);
        within.then_some(Self(value)).ok_or_else(|| format!("{value} is not from 0 to {MOST}"))
    }
}

impl TryFrom<f64> for Positive {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let (least, within) = (1.0 / MOST, (1.0 / MOST..=MOST).contains(&value));
        within
            .then_some(Self(value))
            .ok_or_else(|| format!("{value} is not from {least} to {MOST}"))
    }
}

impl Deref for Amount {
    type Target = f64;

    fn deref(&self) -> &f64 {
        &self.0
    }
}

impl Deref for Positive {
    type Target = f64;

    fn deref(&self) -> &f64 {
        &self.0
    }
}
