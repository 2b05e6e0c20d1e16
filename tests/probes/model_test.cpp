// The model's derivatives, its cheaper methods, and its places on a mesh.
#include <set>

#include <gmock/gmock.h>

#include "probes/checks/train.h"
#include "probes/checks/verdict.h"
#include "probes/model/attention.h"
#include "probes/model/trainer.h"
#include "tests/probes/faulty_backend.h"
#include "tests/probes/lone_cpu.h"

namespace meshci::probes {
namespace {

using Model = OnLoneCpu;
using testing::HasSubstr;

constexpr ModelSizes kSparse{.vocabulary = 32,
                             .width = 32,
                             .layers = 2,
                             .heads = 4,
                             .kv_heads = 2,
                             .head_size = 8,
                             .inner = 16,
                             .experts = 4,
                             .top_k = 2,
                             .sequence = 16};

ModelSizes dense() {
  ModelSizes sizes = kSparse;
  sizes.experts = sizes.top_k = 0;
  return sizes;
}

TEST_F(Model, GradientsMatchFiniteDifferences) {
  EXPECT_LT(check_gradients(backend, kSparse, {.recompute = true}).error, 1e-2);
  EXPECT_LT(check_gradients(backend, dense(), {.loss = Loss::chunked, .eager_attention = true}).error, 1e-2);
}

TEST_F(Model, FiniteDifferencesSeeAWrongDerivative) {
  const std::function<void(Kernel&)> faults[] = {[](Kernel& kernel) {
                                                   if (auto* softmax = std::get_if<kernels::SoftmaxGrad>(&kernel))
                                                     softmax->scale *= 1.1F;
                                                 },
                                                 [](Kernel& kernel) {
                                                   if (auto* rope = std::get_if<kernels::Rope>(&kernel))
                                                     rope->direction = 1;
                                                 }};
  for (const auto& fault : faults) {
    FaultyBackend faulty(backend);
    faulty.spoil_kernel = fault;
    const GradientCheck check = check_gradients(faulty, kSparse, {});
    EXPECT_GT(check.error, 2 * check.tolerance);
  }
}

TEST_F(Model, EveryMethodTrainsAlike) {
  const Mesh mesh{.rounds = 2, .microbatch = 2};
  const StandalonePlace standalone(backend, mesh, 0);
  const auto second_step = [&](const Method& method) {
    Trainer trainer(backend, kSparse, method, mesh, standalone.place());
    trainer.train(0);
    return trainer.train(1);
  };
  const StepShare want = second_step({});
  for (const Method& method : {Method{.loss = Loss::chunked}, Method{.recompute = true},
                               Method{.eager_attention = true}, Method{.reshard = false}}) {
    const StepShare got = second_step(method);
    EXPECT_NEAR(got.loss, want.loss, 1e-5);
    EXPECT_NEAR(got.grad_squares / want.grad_squares, 1, 1e-4);
  }
  EXPECT_EQ(backend.memory_tracker().held(), 0U);
}

TEST_F(Model, AttentionOverSeveralTilesIsEagerAttention) {
  // One head's scores do not fit in a tile.
  constexpr std::size_t kKeys = 1 << 16, kQueries = 70, kHeads = 2;
  const auto results = [&](bool eager) {
    Tape tape(backend);
    const auto random = [&](std::size_t rows, std::uint64_t seed) {
      const Buffer values = backend.allocate(DType::f32, kHeads * rows, 2);
      backend.run(kernels::Fill{values, 0, 3, seed}, values);
      return tape.input(values);
    };
    const Var q = random(kQueries, 1), k = random(kKeys, 2), v = random(kKeys, 3);
    const Var out = causal_attention(tape, q, k, v, {kHeads, 5, eager});
    out.grad.add(random(kQueries, 4).value);
    tape.backward();
    std::vector<double> all;
    for (const Buffer& buffer : {out.value, q.grad.take(), k.grad.take(), v.grad.take()}) {
      std::ranges::copy(download(backend, buffer), std::back_inserter(all));
    }
    return all;
  };
  EXPECT_LT(max_error<double>(results(false), results(true)), 1e-4);
}

TEST(Corpus, IsTheSameHoweverItIsCut) {
  const Tokens whole = read_corpus({0, 3}, {0, 8}, 32);
  const Tokens part = read_corpus({2, 3}, {4, 6}, 32);
  EXPECT_THAT(part.ids, testing::ElementsAre(whole.ids[4 * 3 + 2], whole.ids[5 * 3 + 2]));
  EXPECT_EQ(part.targets[0], part.ids[1]);
}

TEST(Corpus, KeepsNearlyAllOfManyExpertsBusy) {
  const auto chosen = choose_experts(read_corpus({0, 256}, {0, 16}, 32), 0, 256, 2);
  EXPECT_GT(std::set(chosen.begin(), chosen.end()).size(), 240U);
}

TEST(LayOut, NamesEachReasonAMeshCannotStart) {
  const std::tuple<MeshRequest, std::size_t, const char*> cases[] = {
      {{.tp = 2, .pp = 2}, 6, "tp*cp*pp = 4 does not divide 6 ranks"},
      {{.dp = 2, .tp = 2}, 3, "needs 4 ranks"},
      {{.pp = 2, .ep = 4}, 4, "ep 4 does not divide dp*cp*tp = 2"},
      {{.dp_replicate = 3}, 4, "dp_replicate 3 does not divide dp 4"},
      {{.pp = 4, .local_batch = 6, .microbatch = 2}, 4, "3 microbatches of 2, too few for pp 4"},
      {{.global_batch = 12, .local_batch = 4}, 2, "global batch 12 is not a multiple"},
  };
  for (const auto& [request, world, want] : cases) {
    EXPECT_THAT(std::get<BadInput>(lay_out(request, world)).message, HasSubstr(want));
  }
}

TEST_F(Model, APlaceHasTheGroupsOfItsAxes) {
  const MeshRequest request{
      .dp_replicate = 2, .tp = 2, .cp = 3, .pp = 5, .ep = 4, .global_batch = 120, .local_batch = 10, .microbatch = 2};
  EXPECT_EQ(request.least_world(), 60U);
  const Mesh mesh = std::get<Mesh>(lay_out(request, 120));
  EXPECT_THAT(mesh, testing::FieldsAre(4, 2, 2, 3, 5, 4, 3, 5, 2));

  const StandalonePlace standalone(backend, mesh, 2 * 24 + 3 * 6 + 1 * 2 + 1);
  const Place& place = standalone.place();
  const auto of = [](const Group* group) { return Sizes{group->rank(), group->size()}; };
  EXPECT_EQ(place.dp, 3U);
  EXPECT_EQ(of(place.tp), (Sizes{1, 2}));
  EXPECT_EQ(of(place.cp), (Sizes{1, 3}));
  EXPECT_EQ(of(place.ep), (Sizes{1, 4}));
  EXPECT_EQ(of(place.pipeline), (Sizes{2, 5}));
  EXPECT_EQ(of(place.whole.shards), (Sizes{4, 6}));
  EXPECT_EQ(of(place.whole.replicas), (Sizes{3, 4}));
  EXPECT_EQ(of(place.cut_by_tp.replicas), (Sizes{1, 2}));
  EXPECT_EQ(of(place.cut_by_ep.shards), (Sizes{5, 6}));
}

}  // namespace
}  // namespace meshci::probes
