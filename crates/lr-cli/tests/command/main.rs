//! The `lr` program, run as a user runs it.

mod background;
mod background_files;
mod files;
mod fills;
mod inpaint;
mod labels;
mod limits;
mod mishaps;
mod models;
mod new_rows;
mod no_options;
mod real_data;
mod refusals;
mod results;
mod rpca;
mod sense;
mod slips;
mod smooth;
mod support;
mod svd;
mod thin_data;
mod weights;
