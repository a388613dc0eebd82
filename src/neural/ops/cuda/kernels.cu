// The CUDA route's kernels. Each takes first the number of threads that have work. Matrices are row-major floats.

#define KERNEL extern "C" __global__ void
#define THREAD const unsigned at = blockIdx.x * blockDim.x + threadIdx.x; if (at >= threads) return
// A warp of 32 threads takes each row.
#define WARP THREAD; const unsigned row = at / 32, lane = at % 32
#define EACH(index, count) for (unsigned index = lane; index < (count); index += 32)

typedef const float *__restrict__ In;
typedef float *__restrict__ Out;
// Entry `query` is where that query's keys start in this same list, and the next entry is where they end.
typedef const unsigned *__restrict__ Links;

__device__ float warp_sum(float x) {
    for (int step = 16; step > 0; step /= 2) x += __shfl_xor_sync(~0u, x, step);
    return x;
}

__device__ float warp_max(float x) {
    for (int step = 16; step > 0; step /= 2) x = fmaxf(x, __shfl_xor_sync(~0u, x, step));
    return x;
}

KERNEL add_bias(unsigned threads, Out y, In x, In bias, unsigned width) {
    THREAD;
    y[at] = x[at] + bias[at % width];
}

// Each thread adds `strip` rows of one column to `sums`.
KERNEL column_sums(unsigned threads, Out sums, In x, unsigned rows, unsigned width, unsigned strip) {
    THREAD;
    const unsigned column = at % width, first = at / width * strip;
    float sum = 0;
    for (unsigned row = first; row < min(rows, first + strip); row++) sum += x[row * width + column];
    atomicAdd(sums + column, sum);
}

KERNEL pick_rows(unsigned threads, Out y, In table, const unsigned *rows, unsigned width) {
    THREAD;
    y[at] = table[rows[at / width] * width + at % width];
}

KERNEL add_rows(unsigned threads, Out table, In dy, const unsigned *rows, unsigned width) {
    THREAD;
    atomicAdd(table + rows[at / width] * width + at % width, dy[at]);
}

KERNEL gelu(unsigned threads, Out y, In x) {
    THREAD;
    y[at] = x[at] * normcdff(x[at]);
}

KERNEL gelu_back(unsigned threads, Out dx, In x, In dy) {
    THREAD;
    dx[at] = dy[at] * (normcdff(x[at]) + x[at] * 0.3989423f * expf(-0.5f * x[at] * x[at]));
}

// The same as `Mask::factor`.
__device__ float mask(unsigned at, unsigned seed, unsigned threshold) {
    unsigned die = at * 0x9e3779b1u + seed;
    die = (die ^ die >> 16) * 0x85ebca6bu;
    die = (die ^ die >> 13) * 0xc2b2ae35u;
    return die >> 24 < threshold ? 0.0f : 256.0f / (256.0f - threshold);
}

KERNEL residual(unsigned threads, Out y, In x, In branch, unsigned seed, unsigned threshold) {
    THREAD;
    y[at] = x[at] + branch[at] * mask(at, seed, threshold);
}

KERNEL dropout(unsigned threads, Out y, In x, unsigned seed, unsigned threshold) {
    THREAD;
    y[at] = x[at] * mask(at, seed, threshold);
}

// A row's mean, or 0 if it is not to be centred, and the factor that gives it unit variance.
__device__ float2 moments(In x, unsigned lane, unsigned width, unsigned centre, float epsilon) {
    float sum = 0, squares = 0;
    EACH(i, width) sum += x[i];
    const float mean = centre ? warp_sum(sum) / width : 0.0f;
    EACH(i, width) squares += (x[i] - mean) * (x[i] - mean);
    return make_float2(mean, rsqrtf(warp_sum(squares) / width + epsilon));
}

KERNEL layer_norm(unsigned threads, Out y, In x, In gain, In bias, unsigned width, unsigned centre, float epsilon) {
    WARP;
    const unsigned first = row * width;
    const float2 m = moments(x + first, lane, width, centre, epsilon);
    EACH(i, width) y[first + i] = (x[first + i] - m.x) * m.y * gain[i] + bias[i];
}

// The columns of `terms` add up to the gain's gradient.
KERNEL layer_norm_back(unsigned threads, Out dx, Out terms, In x, In gain, In dy, unsigned width, unsigned centre,
                       float epsilon) {
    WARP;
    const unsigned first = row * width;
    const float2 m = moments(x + first, lane, width, centre, epsilon);
    float mean = 0, along = 0;
    EACH(i, width) {
        const float term = dy[first + i] * (x[first + i] - m.x) * m.y;
        terms[first + i] = term;
        mean += dy[first + i] * gain[i];
        along += term * gain[i];
    }
    mean = centre ? warp_sum(mean) / width : 0.0f;
    along = warp_sum(along) / width;
    EACH(i, width) dx[first + i] = (dy[first + i] * gain[i] - mean - (x[first + i] - m.x) * m.y * along) * m.y;
}

// [queries, heads, width]: the dot product of each head's part of a query and of each of its keys.
KERNEL products(unsigned threads, Out y, In queries, In keys, Links links, unsigned heads, unsigned size,
                unsigned width) {
    THREAD;
    const unsigned row = at / width, query = row / heads, link = links[query] + at % width;
    float sum = 0;
    if (link < links[query + 1]) {
        const float *a = queries + row * size, *b = keys + (links[link] * heads + row % heads) * size;
        if (size % 4 == 0 && ((size_t)queries | (size_t)keys) % 16 == 0) {
            for (unsigned i = 0; i < size / 4; i++) {
                const float4 p = ((const float4 *)a)[i], q = ((const float4 *)b)[i];
                sum += p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w;
            }
        } else {
            for (unsigned i = 0; i < size; i++) sum += a[i] * b[i];
        }
    }
    y[at] = sum;
}

// For each query, the sum of its keys' rows under its weights.
KERNEL query_sums(unsigned threads, Out y, In weights, In rows, Links links, unsigned heads, unsigned size,
                  unsigned width) {
    THREAD;
    const unsigned whole = heads * size, query = at / whole, first = links[query], count = links[query + 1] - first;
    float sum = 0;
    for (unsigned slot = 0; slot < count; slot++) {
        sum += weights[at / size * width + slot] * rows[links[first + slot] * whole + at % whole];
    }
    y[at] = sum;
}

// Adds each query's row, under its weights, to its keys' rows of `y`.
KERNEL key_sums(unsigned threads, Out y, In weights, In rows, Links links, unsigned heads, unsigned size,
                unsigned width) {
    THREAD;
    const unsigned whole = heads * size, query = at / whole, first = links[query], count = links[query + 1] - first;
    for (unsigned slot = 0; slot < count; slot++) {
        atomicAdd(y + links[first + slot] * whole + at % whole, weights[at / size * width + slot] * rows[at]);
    }
}

KERNEL softmax(unsigned threads, Out y, In scores, Links links, unsigned heads, unsigned width, float scale) {
    WARP;
    const unsigned first = row * width, count = links[row / heads + 1] - links[row / heads];
    float top = -3e38f, sum = 0;
    EACH(i, count) top = fmaxf(top, scores[first + i]);
    top = warp_max(top);
    EACH(i, count) sum += expf((scores[first + i] - top) * scale);
    sum = warp_sum(sum);
    EACH(i, width) y[first + i] = i < count ? expf((scores[first + i] - top) * scale) / sum : 0.0f;
}

KERNEL softmax_back(unsigned threads, Out dscores, In y, In dy, unsigned width, float scale) {
    WARP;
    const unsigned first = row * width;
    float mean = 0;
    EACH(i, width) mean += y[first + i] * dy[first + i];
    mean = warp_sum(mean);
    EACH(i, width) dscores[first + i] = scale * y[first + i] * (dy[first + i] - mean);
}

// A stretch of one variable, which one warp updates. The optimiser lists them as six 64-bit words each.
struct Stretch {
    float *weights, *means, *squares;
    const float *gradient;
    long long count;
    float rate, keep;
};

KERNEL squared_norm(unsigned threads, Out total, const Stretch *stretches) {
    WARP;
    const Stretch s = stretches[row];
    float sum = 0;
    EACH(i, s.count) sum += s.gradient[i] * s.gradient[i];
    sum = warp_sum(sum);
    if (lane == 0) atomicAdd(total, sum);
}

KERNEL adam(unsigned threads, const Stretch *stretches, In total, float limit, float beta1, float beta2,
            float epsilon) {
    WARP;
    const Stretch s = stretches[row];
    const float clip = fminf(1.0f, limit * rsqrtf(*total));
    EACH(i, s.count) {
        const float gradient = s.gradient[i] * clip;
        const float mean = beta1 * s.means[i] + (1 - beta1) * gradient;
        const float square = beta2 * s.squares[i] + (1 - beta2) * gradient * gradient;
        s.means[i] = mean;
        s.squares[i] = square;
        s.weights[i] = s.weights[i] * s.keep - s.rate * mean / (sqrtf(square) + epsilon);
    }
}
