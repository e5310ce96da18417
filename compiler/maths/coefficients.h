// Written by tools/maths/fit_polynomials.py. Polynomials start with their constant term.

#ifndef SMELT_COMPILER_MATHS_COEFFICIENTS_H_
#define SMELT_COMPILER_MATHS_COEFFICIENTS_H_

#include <cstdint>

#include "compiler/maths/polynomial.h"

namespace smelt::maths {

// exp(r) = 1 + r P(r)
// P on [-0.3467, 0.3467], weighted error 9.3e-08
inline constexpr double kExpF32[] = {0.9999997019767761, 0.4999914765357971, 0.1666763722896576,
                                     0.04189809784293175, 0.008290277794003487};
// P on [-0.3467, 0.3467], weighted error 1.2e-17
inline constexpr double kExpF64[] = {1.0,
                                     0.5000000000000012,
                                     0.16666666666666216,
                                     0.0416666666665174,
                                     0.008333333333550217,
                                     0.001388888894647574,
                                     0.00019841269436124637,
                                     2.480149049825981e-05,
                                     2.7557626964976773e-06,
                                     2.7631086827583246e-07,
                                     2.4991443501499618e-08};
inline constexpr Coefficients kExp = {kExpF32, kExpF64};

// 2^r = 1 + r P(r)
// P on [-0.5, 0.5], weighted error 1.1e-07
inline constexpr double kExp2F32[] = {0.6931470036506653, 0.24022242426872253, 0.05550733953714371,
                                      0.009671512991189957, 0.0013264719163998961};
// P on [-0.5, 0.5], weighted error 2.8e-17
inline constexpr double kExp2F64[] = {
    0.6931471805599453,     0.2402265069591013,     0.055504108664820084,   0.009618129107594122,
    0.0013333558146774453,  0.00015403530457109573, 1.5252733493289236e-05, 1.3215435283553745e-06,
    1.0178199505549086e-07, 7.073783034431322e-09,  4.4347810259799746e-10};
inline constexpr Coefficients kExp2 = {kExp2F32, kExp2F64};

// expm1(r) = r + r^2 P(r)
// P on [-0.3467, 0.3467], weighted error 1.7e-08
inline constexpr double kExpm1F32[] = {0.4999999701976776, 0.1666654348373413, 0.04166720062494278,
                                       0.0083665382117033, 0.0013882514322176576};
// P on [-0.3467, 0.3467], weighted error 8.5e-19
inline constexpr double kExpm1F64[] = {0.5,
                                       0.16666666666666677,
                                       0.04166666666666651,
                                       0.008333333333321665,
                                       0.0013888888888962533,
                                       0.00019841269886039745,
                                       2.4801587172319008e-05,
                                       2.755724429254378e-06,
                                       2.755740274760425e-07,
                                       2.5109009702568424e-08,
                                       2.08753226090402e-09};
inline constexpr Coefficients kExpm1 = {kExpm1F32, kExpm1F64};

// log1p(f) = f + f^2 P(f)
// P on [-0.2929, 0.4143], weighted error 3.2e-08
inline constexpr double kLog1pF32[] = {
    -0.49999991059303284, 0.33333951234817505, -0.25001755356788635, 0.19962039589881897,
    -0.16570551693439484, 0.1491842120885849,  -0.1430722028017044,  0.08732924610376358};

// 2 atanh(s) = 2 s + s^3 P(s^2)
// P on [0, 0.02944], weighted error 1.9e-18
inline constexpr double kAtanhF64[] = {
    0.6666666666666734,  0.39999999999414293, 0.2857142874248596, 0.22222198562211481,
    0.18183564932590496, 0.15314034242903835, 0.14796120043886807};

// 2 atanh(s) = 2 s + s^3 P(s^2)
// P on [0, 0.11112], weighted error 4.6e-09
inline constexpr double kWideAtanhF32[] = {0.6666641235351562, 0.4002175033092499,
                                           0.27998217940330505, 0.28029370307922363};
// P on [0, 0.11112], weighted error 3.6e-18
inline constexpr double kWideAtanhF64[] = {
    0.6666666666666631,  0.4000000000015742,  0.28571428547831473, 0.2222222397111663,
    0.18181743876183956, 0.15386560963017964, 0.13300959878190496, 0.12106195329624744,
    0.08339621374136436, 0.17019472892621523};
inline constexpr Coefficients kWideAtanh = {kWideAtanhF32, kWideAtanhF64};

// 2 atanh(s) = 2 s + 2/3 s^3 + s^5 P(s^2)
// P on [0, 0.02944], weighted error 8.5e-12
inline constexpr double kAtanhTailF32[] = {0.40000152587890625, 0.2854709029197693,
                                           0.234195739030838};
// P on [0, 0.02944], weighted error 1.4e-20
inline constexpr double kAtanhTailF64[] = {
    0.40000000000002256, 0.28571428570099294, 0.22222222519969334, 0.18181784363352047,
    0.15386757493084177, 0.1325681422044207,  0.13196359458424567};
inline constexpr Coefficients kAtanhTail = {kAtanhTailF32, kAtanhTailF64};

// sin(r) = r + r^3 P(r^2)
// P on [0, 0.63], weighted error 4.2e-09
inline constexpr double kSinF32[] = {-0.16666653752326965, 0.008332106284797192,
                                     -0.00019507910474203527};
// P on [0, 0.617], weighted error 1.1e-17
inline constexpr double kSinF64[] = {-0.1666666666666663,     0.008333333333322106,
                                     -0.00019841269829578575, 2.755731361741184e-06,
                                     -2.505074711804938e-08,  1.5896191604240524e-10};
inline constexpr Coefficients kSin = {kSinF32, kSinF64};

// cos(r) = 1 + r^2 P(r^2)
// P on [0, 0.63], weighted error 1.4e-10
inline constexpr double kCosF32[] = {-0.5, 0.04166664555668831, -0.0013887296663597226,
                                     2.442986260575708e-05};
// P on [0, 0.617], weighted error 4.0e-18
inline constexpr double kCosF64[] = {-0.5,
                                     0.04166666666666647,
                                     -0.0013888888888861962,
                                     2.480158728407513e-05,
                                     -2.7557313112203685e-07,
                                     2.087558147973012e-09,
                                     -1.135324922545876e-11};
inline constexpr Coefficients kCos = {kCosF32, kCosF64};

// tan(r) = r + r^3 P(r^2)
// P on [0, 0.63], weighted error 1.6e-09
inline constexpr double kTanF32[] = {
    0.3333335220813751,   0.13332568109035492,     0.05407148599624634,  0.021219464018940926,
    0.011004621163010597, -0.00013110743020661175, 0.0044879550114274025};
// P on [0, 0.617], weighted error 2.1e-17
inline constexpr double kTanF64[] = {
    0.33333333333332776,    0.13333333333414557,    0.05396825392669792,    0.02186948960832802,
    0.008863219173064043,   0.0035922890055955998,  0.0014547583721802595,  0.0005950632009422726,
    0.0002223839589684469,  0.00013651760207084005, -2.637560216053778e-05, 8.944307277627239e-05,
    -4.487175418568212e-05, 2.086214358267232e-05};
inline constexpr Coefficients kTan = {kTanF32, kTanF64};

// atan(r) = r + r^3 P(r^2)
// P on [0, 0.1716], weighted error 2.1e-08
inline constexpr double kAtanF32[] = {-0.3333294987678528, 0.199777290225029, -0.13877825438976288,
                                      0.08054066449403763};
// P on [0, 0.1716], weighted error 5.6e-18
inline constexpr double kAtanF64[] = {
    -0.333333333333332,   0.19999999999953177, -0.14285714280159412, 0.11111110781786754,
    -0.09090897714338159, 0.07692059517726291, -0.06663096874092989, 0.05847841916549863,
    -0.05039110511154031, 0.03806006878993518, -0.017902729398667175};
inline constexpr Coefficients kAtan = {kAtanF32, kAtanF64};

// asin(r) = r + r^3 P(r^2)
// P on [0, 0.25], weighted error 4.9e-09
inline constexpr double kAsinF32[] = {0.16666752099990845, 0.074953094124794, 0.04546914994716644,
                                      0.024184823036193848, 0.04215812683105469};
// P on [0, 0.25], weighted error 1.5e-17
inline constexpr double kAsinF64[] = {
    0.16666666666665408,   0.07500000000337141,  0.044642856828203625,  0.03038195914260983,
    0.02237175790948805,   0.017359706910524596, 0.013885214431223506,  0.0121693471195883,
    0.0065274041461766555, 0.019529783249091964, -0.016226562006235744, 0.03191380276151231};
inline constexpr Coefficients kAsin = {kAsinF32, kAsinF64};

// erfc(a) = exp(-a - a P(a))
// P on [0, 4], weighted error 3.9e-08
inline constexpr double kLogErfcF32[] = {
    0.1283792108297348,    0.6366162300109863,    0.10281725972890854,    -0.01933298073709011,
    0.0002261356421513483, 0.0012335226638242602, -0.0003732536279130727, 3.94616654375568e-05};
// P on [0, 6], weighted error 2.9e-17
inline constexpr double kLogErfcF64[] = {
    0.12837916709551256,     0.6366197723675909,      0.10277260330131531,
    -0.019128446993092314,   -0.00020919485394668762, 0.001696207670003875,
    -0.0005901324306487616,  2.5904500906952904e-05,  6.442047037377454e-05,
    -2.9575666182324834e-05, 3.1696707924821234e-06,  3.132963671580872e-06,
    -2.037191238594753e-06,  5.706359440779072e-07,   -1.1711169489179855e-08,
    -6.573174163254804e-08,  3.4584031011702224e-08,  -1.0773068681241731e-08,
    2.360441543118595e-09,   -3.7605699047768416e-10, 4.3015888075382153e-11,
    -3.3641633742963706e-12, 1.6147638157885242e-13,  -3.591912765384105e-15};
inline constexpr Coefficients kLogErfc = {kLogErfcF32, kLogErfcF64};

// erfc(a / sqrt(2)) / 2 = 2^(-1 + a P(a))
// P on [0, 6], weighted error 6.0e-08
inline constexpr double kLogNormalTailF32[] = {
    -1.1511105298995972,     -0.4591474235057831,    -0.05271948501467705, 0.007435095030814409,
    -0.00045407586731016636, -4.321919186622836e-05, 7.190559244918404e-06};
// P on [0, 9], weighted error 4.0e-17
inline constexpr double kLogNormalTailF64[] = {
    -1.1511040990721466,    -0.45922409426419697,    -0.052421193310563614,
    0.006899128723237583,   5.33530676889037e-05,    -0.00030589308864100996,
    7.52639939515206e-05,   -2.3595139301995986e-06, -4.071538927879412e-06,
    1.2918707359960446e-06, -6.346259065879824e-08,  -9.750742649286585e-08,
    4.779462711571081e-08,  -1.3424922883457881e-08, 2.6541011875715304e-09,
    -3.809510295508342e-10, 3.8017962952664423e-11,  -2.1661396492675983e-12,
    -1.767802354247386e-14, 1.590380561435189e-14,   -1.4568572199634778e-15,
    6.404648670182624e-17,  -1.1818175577782256e-18};
inline constexpr Coefficients kLogNormalTail = {kLogNormalTailF32, kLogNormalTailF64};

// ln 2 as a sum. The first term times any exponent is exact.
inline constexpr double kLn2F32[] = {0.693145751953125, 1.428606765330187e-06};
inline constexpr double kLn2F64[] = {0.6931471805601177, -1.7239444525614835e-13};
inline constexpr Coefficients kLn2 = {kLn2F32, kLn2F64};

// 2/3 as a sum.
inline constexpr double kTwoThirdsF32[] = {0.6666666865348816, -1.9868215517249155e-08};
inline constexpr double kTwoThirdsF64[] = {0.6666666666666666, 3.700743415417188e-17};
inline constexpr Coefficients kTwoThirds = {kTwoThirdsF32, kTwoThirdsF64};

// pi/2 as a sum.
inline constexpr double kHalfPiF32[] = {1.5707963705062866, -4.371138828673793e-08,
                                        -1.7151245100058819e-15};
inline constexpr double kHalfPiF64[] = {1.5707963267948966, 6.123233995736766e-17,
                                        -1.4973849048591698e-33};
inline constexpr Coefficients kHalfPi = {kHalfPiF32, kHalfPiF64};
// Here each term but the last, times an integer below 2^20, is exact in f64.
inline constexpr double kHalfPiInShortTerms[] = {1.5707963267341256, 6.077100506303966e-11,
                                                 2.0222662487111665e-21, 8.4784276603689e-32};

// 2/pi in base 2^64, from its whole part on.
inline constexpr uint64_t kTwoOverPi[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_COEFFICIENTS_H_
