//! How a user gives commands to a nucleus: by a direct call, or over a channel.

pub mod commands;
pub mod remote;
