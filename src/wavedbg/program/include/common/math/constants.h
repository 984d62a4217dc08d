// Written by scripts/derive_math_constants.py. Do not edit.
#pragma once
#include "../base.h"

// NAME is the nearest double, NAME_2 the nearest to what is left, and so on.
#define __WD_LN2 __WD_DOUBLE(0x1.62e42fefa39efp-1)
#define __WD_LN2_2 __WD_DOUBLE(0x1.abc9e3b39803fp-56)
#define __WD_LN10 __WD_DOUBLE(0x1.26bb1bbb55516p+1)
#define __WD_LN10_2 __WD_DOUBLE(-0x1.f48ad494ea3e9p-53)
#define __WD_LOG2E __WD_DOUBLE(0x1.71547652b82fep+0)
#define __WD_LOG2E_2 __WD_DOUBLE(0x1.777d0ffda0d24p-56)
#define __WD_LOG10E __WD_DOUBLE(0x1.bcb7b1526e50ep-2)
#define __WD_LOG10E_2 __WD_DOUBLE(0x1.95355baaafad3p-57)
#define __WD_THIRD __WD_DOUBLE(0x1.5555555555555p-2)
#define __WD_THIRD_2 __WD_DOUBLE(0x1.5555555555555p-56)
#define __WD_PI __WD_DOUBLE(0x1.921fb54442d18p+1)
#define __WD_PI_2 __WD_DOUBLE(0x1.1a62633145c07p-53)
#define __WD_HALF_PI __WD_DOUBLE(0x1.921fb54442d18p+0)
#define __WD_HALF_PI_2 __WD_DOUBLE(0x1.1a62633145c07p-54)
#define __WD_HALF_PI_3 __WD_DOUBLE(-0x1.f1976b7ed8fbcp-110)
#define __WD_LN_PI __WD_DOUBLE(0x1.250d048e7a1bdp+0)
#define __WD_LN_PI_2 __WD_DOUBLE(0x1.7abf2ad8d5088p-57)
#define __WD_LN_SQRT_2PI __WD_DOUBLE(0x1.d67f1c864beb5p-1)
#define __WD_LN_SQRT_2PI_2 __WD_DOUBLE(-0x1.65b5a1b7ff5dfp-55)
#define __WD_TWO_OVER_PI __WD_DOUBLE(0x1.45f306dc9c883p-1)
#define __WD_SQRT_HALF __WD_DOUBLE(0x1.6a09e667f3bcdp-1)
#define __WD_HALF_SQRT_PI __WD_DOUBLE(0x1.c5bf891b4ef6bp-1)

// 2 / pi in binary. The point follows the first word.
__WD_TABLE __wd_u64 __wd_two_over_pi[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

// (exp(t) - 1 - t) / t^2, for -0.347 <= t <= 0.347
__WD_INLINE double __wd_exp_polynomial(double t) {
  double sum = __WD_DOUBLE(0x1.1f7350a067114p-29);
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.af4e70dd5b5edp-26));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.27e4db3f36266p-22));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.71de01f075449p-19));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.a01a01a6e448ep-16));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.a01a01abfc8ddp-13));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.6c16c16c162bfp-10));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.11111111100b6p-7));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.5555555555556p-5));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.5555555555557p-3));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.0000000000000p-1));
  return sum;
}

// (atanh(x) - x - x^3 / 3) / x^5, t = x^2, for 0 <= t <= 0.0295
__WD_INLINE double __wd_atanh_polynomial(double t) {
  double sum = __WD_DOUBLE(0x1.e0499f727c13dp-5);
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.df7a2eaf87e2dp-5));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.1118d45869f4bp-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.3b1395976d057p-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.745d177b22bdap-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.c71c71c6ea01fp-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.2492492492524p-3));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.999999999999ap-3));
  return sum;
}

// (sin(x) - x) / x^3, t = x^2, for 0 <= t <= 0.617
__WD_INLINE double __wd_sin_polynomial(double t) {
  double sum = __WD_DOUBLE(-0x1.ab179e1426776p-41);
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.61217eaffbf66p-33));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.ae64541251e38p-26));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.71de3a5460533p-19));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.a01a01a019936p-13));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.1111111111110p-7));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.5555555555555p-3));
  return sum;
}

// (cos(x) - 1) / x^2, t = x^2, for 0 <= t <= 0.617
__WD_INLINE double __wd_cos_polynomial(double t) {
  double sum = __WD_DOUBLE(-0x1.8ff99af71b3a7p-37);
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.1eea7ec475324p-29));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.27e4f8e4284e4p-22));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.a01a019de0a4bp-16));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.6c16c16c15d74p-10));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.5555555555551p-5));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.0000000000000p-1));
  return sum;
}

// (atan(x) - x) / x^3, t = x^2, for 0 <= t <= 1
__WD_INLINE double __wd_atan_polynomial(double t) {
  double sum = __WD_DOUBLE(-0x1.8d08728626423p-17);
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.1f0adb18d3010p-13));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.8a2f3ad65f8a6p-11));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.57cc887b21ff7p-9));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.aef1a8dc4b0c6p-8));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.a1fe88b073c80p-7));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.4b974a215fe21p-6));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.c3ac549fa91dbp-6));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.147b2823c7ef3p-5));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.3d3f26d4c4545p-5));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.60ebd1481b9b7p-5));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.854a7b998414ep-5));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.af00bd567ef32p-5));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.e1dc0d767771ep-5));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.1110bfea8eabep-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.3b13aaf4aba03p-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.745d16f26d09ep-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.c71c71c472843p-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.249249248c7dap-3));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.99999999998f9p-3));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.5555555555555p-2));
  return sum;
}

// erf(x) / x - 1, t = x^2, for 0 <= t <= 1
__WD_INLINE double __wd_erf_polynomial(double t) {
  double sum = __WD_DOUBLE(-0x1.ac9585a431e84p-31);
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.d76af6ca24c6bp-27));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.5c131500ca2e1p-23));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.b981d7887f2dfp-20));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.f4ca838adb184p-17));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.f9a2be4f7311ep-14));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.c02db0665e536p-11));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.565bccfa44156p-8));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.b82ce31203772p-6));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.ce2f21a040f66p-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.812746b0379c1p-2));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.06eba8214db68p-3));
  return sum;
}

// (1 + 2x) exp(x^2) erfc(x), t = (x - 4) / (x + 4), for -1 <= t <= 1
__WD_INLINE double __wd_erfc_polynomial(double t) {
  double sum = __WD_DOUBLE(-0x1.2feb1167b4eb7p-32);
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.ff247165d7ca5p-31));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.bc41defa795a2p-29));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.a7f4a118bcc5bp-27));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.64110b1932e31p-26));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.c8a2121a2bc08p-24));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.4dcd6b6e31f23p-24));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.b8ce4932d6f25p-21));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.393f4d3575b91p-22));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.7ef644c7889b7p-18));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.7884d2487cbbfp-17));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.99537515477d2p-16));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.3be0432bfa825p-13));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.a1df5e81f56f9p-13));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.8d4a9a646536fp-11));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.49c672e199467p-8));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.09623884747dbp-6));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.3079edf5181dfp-5));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.0fb06dfe4c6c0p-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.7fee004e1eefep-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.9ddb23c3e8f13p-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.16ecefcfa4d10p-4));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.f7f5df66fd797p-7));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.1df1ad154a286p-3));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.3ba5916e9fd7fp+0));
  return sum;
}

// z (lgamma(z) - (z - 1/2) log(z) + z - log(2 pi) / 2), t = 1 / z^2, for 0 <= t <= 0.01
__WD_INLINE double __wd_stirling_polynomial(double t) {
  double sum = __WD_DOUBLE(0x1.6813d0b2315b1p-8);
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.f37f7524933c0p-10));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.b94707b00438fp-11));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.381377985f074p-11));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.a01a019c051ebp-11));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(-0x1.6c16c16c1697cp-9));
  sum = __builtin_fma(sum, t, __WD_DOUBLE(0x1.5555555555555p-4));
  return sum;
}
