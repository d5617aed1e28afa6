// What a kernel and dispatch.cpp know of each other. The members are named for MSL's attributes.
#pragma once

struct Invocation {
    char** buffers;
    unsigned* sizes;
    unsigned thread_index_in_threadgroup;
    unsigned thread_position_in_threadgroup[3];
    unsigned threadgroup_position_in_grid[3];

    // Workgroup memory starts with no particular value.
    void scramble(void* memory, unsigned long bytes) const {
        if (thread_index_in_threadgroup == 0) __builtin_memset(memory, 0xcd, bytes);
    }
};

extern const unsigned group_size[3];
void invoke(const Invocation& at);
