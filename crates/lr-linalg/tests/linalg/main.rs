//! The kernels and decompositions, against plain loops and faer.

mod dense;
mod partial_svd;
mod regression;
mod sparse;
mod support;
mod threads;
mod vector;
