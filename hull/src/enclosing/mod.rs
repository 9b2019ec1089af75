//! Enclosing circles, spheres and boxes.

pub(crate) mod ball;
pub(crate) mod oriented_box;
mod support_set;
