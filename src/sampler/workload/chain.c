/*
 * The workload whose call chain is known: main, outer, middle, inner, hot. It is built as a shared
 * library, both by the project and by `probe --cc` with the user's own compiler, so it is C and
 * C++, includes nothing and needs no relocation. No optimiser may merge, clone or tail-call its
 * frames.
 */
#ifdef __cplusplus
extern "C" {
#endif

#if defined(__clang__)
#define FRAME __attribute__((noinline, used, visibility("protected")))
#else
#define FRAME __attribute__((noipa, used, visibility("protected")))
#endif

#ifdef WORKLOAD_MIXED
#define ALTERNATE __attribute__((target("thumb")))
#else
#define ALTERNATE
#endif

typedef void (*fault_catcher)(void (*handler)(void), void (*restorer)(void));

FRAME void workload_leaf(void);
FRAME void workload_hot(void);
FRAME void workload_inner(void);
FRAME void workload_middle(void);
FRAME void workload_outer(void);
FRAME void workload_main(volatile unsigned *counter, fault_catcher catcher) __asm__("main");
FRAME void workload_signal_return(void);

static volatile unsigned *volatile progress;
static volatile unsigned state;
static volatile fault_catcher catch_fault;

void workload_leaf(void)
{
    state = 1;
}

/* It calls, so that it is no leaf: a leaf without a frame record is a loss that `check` allows. */
ALTERNATE void workload_hot(void)
{
    workload_leaf();
    for (volatile unsigned round = 0; progress; *progress = *progress + 1) {
        for (round = 0; round < 4096; round = round + 1)
            continue;
    }
    state = 2;
}

void workload_inner(void)
{
    volatile unsigned local = state;
    workload_hot();
    state = local;
}

ALTERNATE void workload_middle(void)
{
    volatile unsigned local = state;
#ifdef WORKLOAD_SIGNAL
    volatile unsigned *volatile nowhere = 0;
    catch_fault(workload_inner, workload_signal_return);
    *nowhere = local;
#else
    workload_inner();
#endif
    state = local;
}

void workload_outer(void)
{
    volatile unsigned local = state;
    workload_middle();
    state = local;
}

void workload_main(volatile unsigned *counter, fault_catcher catcher)
{
    progress = counter;
    catch_fault = catcher;
    workload_outer();
    state = 3;
}

#ifdef __cplusplus
}
#endif
