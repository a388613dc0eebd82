//! The `attendant` binary.

// The network allocates many short-lived tensors on several threads, which the system allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    attendant::main()
}
