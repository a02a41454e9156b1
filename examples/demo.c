// An ordinary OpenCL program: it draws the Mandelbrot set and multiplies two matrices on the GPU,
// and checks both against the CPU.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { kWidth = 80, kHeight = 24, kSize = 96, kTile = 8 };

// Defines code for the host, and keeps its text for the GPU.
#define SHARED(name, ...)                  \
  static const char name[] = #__VA_ARGS__; \
  __VA_ARGS__

// Fixed point with 12 fraction bits, so that host and GPU agree exactly.
SHARED(
    kEscape, static int escape(int column, int row) {
      const int cx = column * 160 - 9000, cy = row * 400 - 4800;
      int x = 0, y = 0, steps = 0;
      for (; steps < 63 && x * x + y * y <= 4 << 24; ++steps) {
        const int next = (x * x - y * y) / 4096 + cx;
        y = x * y / 2048 + cy;
        x = next;
      }
      return steps;
    })

static const char kKernels[] =
    "kernel void mandelbrot(global uchar* steps) {\n"
    "  int column = get_global_id(0), row = get_global_id(1);\n"
    "  steps[row * get_global_size(0) + column] = escape(column, row);\n"
    "}\n"
    "kernel void multiply(global const float* a, global const float* b, global float* c) {\n"
    "  local float tileA[TILE][TILE], tileB[TILE][TILE];\n"
    "  int x = get_local_id(0), y = get_local_id(1), size = get_global_size(0);\n"
    "  int column = get_global_id(0), row = get_global_id(1);\n"
    "  float sum = 0;\n"
    "  for (int first = 0; first < size; first += TILE) {\n"
    "    tileA[y][x] = a[row * size + first + x];\n"
    "    tileB[y][x] = b[(first + y) * size + column];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (int k = 0; k < TILE; ++k) sum += tileA[y][k] * tileB[k][x];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  }\n"
    "  c[row * size + column] = sum;\n"
    "}\n";

static cl_context context;
static cl_command_queue queue;
static cl_program program;

static void check(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "demo: cannot %s (OpenCL error %d)\n", what, status);
  exit(1);
}

static void start(void) {
  cl_platform_id platform;
  cl_device_id device;
  char platformName[256], deviceName[256], options[32];
  check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL), "find a GPU");
  check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, 256, platformName, NULL), "get a name");
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, 256, deviceName, NULL), "get a name");
  printf("%s: %s\n", platformName, deviceName);

  cl_int status;
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "create a context");
  queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "create a queue");
  const char* sources[] = {kEscape, kKernels};
  program = clCreateProgramWithSource(context, 2, sources, NULL, &status);
  check(status, "create the program");
  snprintf(options, sizeof options, "-DTILE=%d", kTile);
  status = clBuildProgram(program, 1, &device, options, NULL, NULL);
  if (status != CL_SUCCESS) {
    static char log[1 << 16];
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
  }
  check(status, "build the program");
}

// Runs a kernel on up to three arrays of one size, and reads the last one back.
static void run(const char* name, size_t width, size_t height, void** arrays, int count,
                size_t bytes) {
  cl_int status;
  cl_kernel kernel = clCreateKernel(program, name, &status);
  check(status, "create a kernel");
  cl_mem buffers[3];
  for (int i = 0; i < count; ++i) {
    buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, arrays[i], &status);
    check(status, "create a buffer");
    check(clSetKernelArg(kernel, i, sizeof(cl_mem), (void*)&buffers[i]), "set an argument");
  }
  const size_t items[] = {width, height}, group[] = {kTile, kTile};
  check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, items, group, 0, NULL, NULL), "launch");
  check(clEnqueueReadBuffer(queue, buffers[count - 1], CL_TRUE, 0, bytes, arrays[count - 1], 0,
                            NULL, NULL),
        "read the result");
  for (int i = 0; i < count; ++i) clReleaseMemObject(buffers[i]);
  clReleaseKernel(kernel);
}

static int mandelbrot(void) {
  static unsigned char steps[kHeight][kWidth];
  run("mandelbrot", kWidth, kHeight, (void*[]){steps}, 1, sizeof steps);
  int wrong = 0;
  for (int row = 0; row < kHeight; ++row) {
    for (int column = 0; column < kWidth; ++column) {
      const int count = steps[row][column];
      wrong += count != escape(column, row);
      putchar(count == 63 ? '@' : count > 9 ? '*' : "    ..::-="[count]);
    }
    putchar('\n');
  }
  printf("Mandelbrot set, %d x %d: %d points differ from the CPU's\n", kWidth, kHeight, wrong);
  return wrong;
}

static int multiply(void) {
  // Small whole numbers keep every sum exact.
  static float a[kSize][kSize], b[kSize][kSize], c[kSize][kSize];
  for (int i = 0; i < kSize; ++i) {
    for (int j = 0; j < kSize; ++j) {
      a[i][j] = (float)((i * 7 + j * 3) % 11 - 5);
      b[i][j] = (float)((i * 5 + j) % 13 - 6);
    }
  }
  run("multiply", kSize, kSize, (void*[]){a, b, c}, 3, sizeof c);
  int wrong = 0;
  for (int i = 0; i < kSize; ++i) {
    for (int j = 0; j < kSize; ++j) {
      float sum = 0;
      for (int k = 0; k < kSize; ++k) sum += a[i][k] * b[k][j];
      wrong += c[i][j] != sum;
    }
  }
  printf("Matrix product, %d x %d: %d elements differ from the CPU's\n", kSize, kSize, wrong);
  return wrong;
}

int main(void) {
  start();
  int wrong = mandelbrot();
  wrong += multiply();
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  puts(wrong ? "FAILED" : "OK");
  return wrong != 0;
}
