//! The cases, a file for each family. `peers/README.md` lists the names that have a peer.

mod argmax;
mod elementwise;
mod histogram;
mod launch;
mod lesson_add;
mod reduce;
mod reduce_by_key;
mod scan;
mod segmented_sum;
mod select;
mod sgemm;
pub mod sim_reduce;
mod soak;
mod sort;
mod sum;
mod top100;
mod transfer;
mod transpose;
mod user;

use super::Family;

#[rustfmt::skip]
pub static FAMILIES: &[Family] = &[
    elementwise::ADD,
    sum::FAMILY,
    argmax::FAMILY,
    scan::FAMILY,
    select::FAMILY,
    reduce_by_key::FAMILY,
    top100::FAMILY,
    histogram::FAMILY,
    transpose::FAMILY,
    sort::FAMILY,
    segmented_sum::FAMILY,
    sort::SEGMENTED,

    sgemm::FAMILY,
    lesson_add::FAMILY,
    sim_reduce::FAMILY,
    elementwise::FAMILY,
    reduce::FAMILY,
    user::FAMILY,
    transfer::FAMILY,
    launch::FAMILY,
    soak::FAMILY,
];
