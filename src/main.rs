//! The `attendant` binary.

// The network allocates many short-lived tensors on several threads, which the system allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // We give each core its own share of the work. Candle's pool would spin on those cores, and halve training's pace.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("CANDLE_NUM_THREADS", "1") };
    attendant::main()
}
