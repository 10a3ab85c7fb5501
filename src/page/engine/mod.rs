//! Calls into the code that runs in each frame, and the refs that it gives out.

mod calls;
mod frame;
mod refs;
mod target;

pub use calls::{Engine, FRAME_TIMEOUT};
pub use frame::{Frame, FrameElement, Placement, export, outward, top_of};
pub use target::{Target, find_by_locator, locate, resolve, target_of};
