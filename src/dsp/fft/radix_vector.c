#include "dsp/fft/radix.h"

#include "base/integer.h"
#include "dsp/fft/dft.h"
#include "dsp/fft/points_vector.h"
#include "dsp/routine.h"

enum {
    OUTPUT,
    ROOTS,
    INPUT,
    TAPER,
    TRENDS
};

PLAIT_INLINE void even_butterfly(vpoint *points, int radix, const plait_radix_params *params) {
    PLAIT_UNROLL
    for (int level = 0; level < __builtin_ctz((unsigned)radix); level++) {
        PLAIT_UNROLL
        for (int i = 0; i < radix / 2; i++) {
            int half = radix >> (level + 1), low = i & (half - 1);
            int a = 2 * i - low, b = a + half, twiddle = low << level;
            vpoint difference = vminus(points[a], points[b]);
            points[a] = vplus(points[a], points[b]);
            if (4 * twiddle == radix)
                difference = (vpoint){difference.y, -difference.x};
            else if (twiddle > 0)
                difference = vtimes(difference, params->roots.cosines[twiddle],
                                    params->roots.sines[twiddle]);
            points[b] = difference;
        }
    }
}

PLAIT_INLINE vpoint add_multiple(vpoint sum, vpoint term, float factor) {
    return (vpoint){vfma(term.x, vsplat(factor), sum.x), vfma(term.y, vsplat(factor), sum.y)};
}

PLAIT_INLINE void odd_butterfly(vpoint *points, int radix, const plait_radix_params *params) {
    vpoint first = points[0], sums[4], differences[4];
    PLAIT_UNROLL
    for (int j = 1; j <= radix / 2; j++) {
        sums[j] = vplus(points[j], points[radix - j]);
        differences[j] = vminus(points[j], points[radix - j]);
        points[0] = vplus(points[0], sums[j]);
    }
    PLAIT_UNROLL
    for (int k = 1; k <= radix / 2; k++) {
        vpoint even = first, odd = {{0}, {0}};
        PLAIT_UNROLL
        for (int j = 1; j <= radix / 2; j++) {
            even = add_multiple(even, sums[j], params->roots.cosines[j * k % radix]);
            odd = add_multiple(odd, differences[j], params->roots.sines[j * k % radix]);
        }
        points[k] = (vpoint){even.x - odd.y, even.y + odd.x};
        points[radix - k] = (vpoint){even.x + odd.y, even.y - odd.x};
    }
}

/* The index at which a butterfly leaves its result k: bit-reversed, for a power of two. */
PLAIT_INLINE int place_of(int k, int radix) {
    int mirror = (k & 1) << 4 | (k & 2) << 2 | (k & 4) | (k & 8) >> 2 | (k & 16) >> 4;
    return radix % 2 == 0 ? mirror * radix / PLAIT_RADIX_LARGEST : k;
}

/* Where a butterfly's points lie in the output. */
typedef struct site {
    float *real;
    int64_t imaginary, apart;
} site;

static site find_site(const plait_routine_job *job, int64_t block, int64_t point) {
    const plait_radix_params *params = job->params;
    int64_t pitch = params->pitch;
    return (site){(float *)job->data[OUTPUT] + block * params->stride +
                      (2 * point + params->swapped) * pitch,
                  params->swapped ? -pitch : pitch, 2 * pitch * params->done};
}

PLAIT_INLINE void finish(site to, int column, vpoint *points, int radix,
                         const plait_radix_params *params) {
    if (radix % 2 == 0)
        even_butterfly(points, radix, params);
    else
        odd_butterfly(points, radix, params);
    PLAIT_UNROLL
    for (int k = 0; k < radix; k++)
        vstore_point(to.real + k * to.apart + column, to.imaginary, points[place_of(k, radix)]);
}

/* Reads `count` points, from `point` on. It is not unrolled, so every radix shares it. */
static void read_points(vpoint *points, int count, const plait_routine_job *job, int64_t block,
                        int64_t point, int column) {
    const plait_radix_params params = *(const plait_radix_params *)job->params;
    const float *input = (const float *)job->data[INPUT] + block * params.input_stride + column;
    const float *taper = job->data[TAPER];
    vfloat trend[PLAIT_TREND_ROWS] = {{0}};
    for (int i = 0; params.tapered && i < PLAIT_TREND_ROWS; i++)
        trend[i] = vload((const float *)job->data[TRENDS] +
                         (block * PLAIT_TREND_ROWS + i) * params.width + column);
    float centre = 0.5F * (float)(params.rows - 1);
    for (int j = 0; j < count; j++, point += params.butterflies) {
        vfloat parts[2] = {{0}};
        PLAIT_UNROLL
        for (int i = 0; i < 2; i++) {
            int64_t row = point * params.step + (i ? params.imaginary : params.real);
            if (row >= params.rows)
                continue;
            parts[i] = vload(input + row * params.input_pitch);
            if (params.tapered) {
                vfloat line = vfma(trend[2], vsplat((float)row - centre), trend[1]);
                parts[i] =
                    vflush_below(((parts[i] - trend[0]) - line) * taper[row], PLAIT_SIGNAL_FLOOR);
            }
        }
        points[j] = (vpoint){parts[0], parts[1]};
    }
}

PLAIT_INLINE void first_pass(const plait_routine_job *job, int64_t block, int butterfly,
                             int radix) {
    const plait_radix_params *params = job->params;
    int point = 0;
    for (int pass = 1, digits = butterfly; pass < params->passes; digits /= params->radices[pass++])
        point = point * params->radices[pass] + digits % params->radices[pass];
    site to = find_site(job, block, (int64_t)butterfly * radix);
    for (int column = 0; column < params->width; column += PLAIT_LANES) {
        vpoint read[PLAIT_RADIX_LARGEST], points[PLAIT_RADIX_LARGEST];
        read_points(read, radix, job, block, point, column);
        PLAIT_UNROLL
        for (int j = 0; j < radix; j++)
            points[j] = read[j];
        finish(to, column, points, radix, params);
    }
}

PLAIT_INLINE void next_pass(const plait_routine_job *job, int64_t block, int butterfly, int radix) {
    const plait_radix_params *params = job->params;
    const float *roots = job->data[ROOTS];
    int64_t bin = butterfly % params->done,
            twiddle = 2 * bin * (params->butterflies / params->done);
    site at = find_site(job, block, (butterfly - bin) * radix + bin);
    for (int column = 0; column < params->width; column += PLAIT_LANES) {
        vpoint points[PLAIT_RADIX_LARGEST];
        PLAIT_UNROLL
        for (int j = 0; j < radix; j++) {
            points[j] = vload_point(at.real + j * at.apart + column, at.imaginary);
            if (j > 0)
                points[j] = vtimes(points[j], roots[j * twiddle], roots[j * twiddle + 1]);
        }
        finish(at, column, points, radix, params);
    }
}

PLAIT_INLINE void multiply(const plait_routine_job *job, int64_t block, int point, int radix) {
    const plait_radix_params *params = job->params;
    const float *factor = (const float *)job->data[ROOTS] + 2 * (int64_t)point;
    site to = find_site(job, block, point);
    for (int column = 0; column < params->width; column += PLAIT_LANES) {
        vpoint value;
        read_points(&value, radix, job, block, point, column);
        vstore_point(to.real + column, to.imaginary, vtimes(value, factor[0], factor[1]));
    }
}

typedef void butterfly_step(const plait_routine_job *job, int64_t block, int butterfly, int radix);

PLAIT_INLINE void run_task(const plait_routine_job *job, int64_t task, butterfly_step step,
                           int radix) {
    const plait_radix_params *params = job->params;
    int64_t first = task * params->task_butterflies;
    int64_t stop =
        plait_min(first + params->task_butterflies, (int64_t)params->blocks * params->butterflies);
    for (int64_t index = first; index < stop; index++)
        step(job, index / params->butterflies, (int)(index % params->butterflies), radix);
}

/* Dispatches on the radix, so that each case is compiled with a constant one. */
PLAIT_INLINE void run_radix(const plait_routine_job *job, int64_t task, butterfly_step step) {
    int radix = ((const plait_radix_params *)job->params)->radix;
    if (radix == 32)
        run_task(job, task, step, 32);
    else if (radix == 16)
        run_task(job, task, step, 16);
    else if (radix == 8)
        run_task(job, task, step, 8);
    else if (radix == 7)
        run_task(job, task, step, 7);
    else if (radix == 5)
        run_task(job, task, step, 5);
    else if (radix == 4)
        run_task(job, task, step, 4);
    else if (radix == 3)
        run_task(job, task, step, 3);
    else if (radix == 2)
        run_task(job, task, step, 2);
    else
        run_task(job, task, step, 1);
}

void PLAIT_VECTOR_NAME(plait_radix_first)(void *context, int64_t index) {
    run_radix(context, index, first_pass);
}

void PLAIT_VECTOR_NAME(plait_radix_next)(void *context, int64_t index) {
    run_radix(context, index, next_pass);
}

void PLAIT_VECTOR_NAME(plait_radix_multiply)(void *context, int64_t index) {
    run_task(context, index, multiply, 1);
}
