// Runs one kernel over a grid. Each invocation of a workgroup is a fibre, which yields at a barrier.
//
// Arguments: the grid's width and height, and the bytes of each buffer. The buffers come from
// standard input, one after another, and leave through standard output.
#include "dispatch.h"

#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

namespace {

const size_t STACK_BYTES = 1 << 20;

struct Fibre {
    ucontext_t context;
    Invocation at;
    char* stack;
    bool has_ended;
};

ucontext_t scheduler;
Fibre* running;

void start() {
    invoke(running->at);
    running->has_ended = true;
}

void run_group(Fibre* fibres, unsigned count) {
    for (Fibre* fibre = fibres; fibre < fibres + count; fibre++) {
        fibre->context.uc_stack = {fibre->stack, 0, STACK_BYTES};
        fibre->context.uc_link = &scheduler;
        fibre->has_ended = false;
        makecontext(&fibre->context, start, 0);
    }
    for (unsigned waiting = count; waiting > 0;) {
        waiting = 0;
        for (running = fibres; running < fibres + count; running++) {
            swapcontext(&scheduler, &running->context);
            waiting += !running->has_ended;
        }
        if (waiting != 0 && waiting != count) {
            fputs("only some invocations reach a barrier\n", stderr);
            exit(1);
        }
    }
}

}  // namespace

void wait_for_group() { swapcontext(&running->context, &scheduler); }

int main(int argc, char** argv) {
    unsigned width = atoi(argv[1]), height = atoi(argv[2]), sizes[32];
    char* buffers[32];
    for (int n = 0; n < argc - 3; n++) {
        sizes[n] = atoi(argv[3 + n]);
        buffers[n] = (char*)aligned_alloc(16, (sizes[n] + 15) / 16 * 16);
        if (fread(buffers[n], 1, sizes[n], stdin) != sizes[n]) return 1;
    }

    unsigned across = group_size[0], layer = across * group_size[1], count = layer * group_size[2];
    Fibre* fibres = (Fibre*)calloc(count, sizeof(Fibre));
    for (unsigned n = 0; n < count; n++) {
        getcontext(&fibres[n].context);
        fibres[n].stack = (char*)malloc(STACK_BYTES);
    }
    for (unsigned group = 0; group < width * height; group++) {
        for (unsigned n = 0; n < count; n++) {
            fibres[n].at = {buffers, sizes, n, {n % across, n % layer / across, n / layer}, {group % width, group / width, 0}};
        }
        run_group(fibres, count);
    }

    for (int n = 0; n < argc - 3; n++) fwrite(buffers[n], 1, sizes[n], stdout);
}
