//! Limits on threads and child processes that the standard library does not offer.
#![allow(unsafe_code)]

/// Lets every thread of ordinary priority run ahead of this one and of those that it starts.
pub fn lower_thread_priority() {
    // Elsewhere the call would lower the whole process.
    if cfg!(target_os = "linux") {
        // SAFETY: `nice` takes no pointer and touches no memory of ours.
        unsafe { libc::nice(10) };
    }
}

/// By default glibc makes eight heaps a core, and each keeps the megabytes that an index's commit has freed.
pub fn limit_heaps(count: usize) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes no pointer, and is called before any other thread starts.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, count.try_into().unwrap_or(libc::c_int::MAX));
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    let _ = count;
}

/// Kills a process that leads its own group, and every program that it started.
pub fn kill_group(leader: u32) {
    if let Ok(group @ 2..) = libc::pid_t::try_from(leader) {
        // SAFETY: `killpg` takes no pointer and touches no memory of ours.
        unsafe { libc::killpg(group, libc::SIGKILL) };
    }
}
