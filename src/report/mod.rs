//! Results and odds put into words and charts, as meaning that any front end can format.

pub(crate) mod asked;
mod dice;
pub(crate) mod draws;
#[cfg(feature = "bot")]
pub(crate) mod fault;
mod listing;
pub(crate) mod markup;
pub(crate) mod odds;
pub(crate) mod plots;
pub(crate) mod roll;
pub(crate) mod subject;
pub(crate) mod sweep;
mod test;
