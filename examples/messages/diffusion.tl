# Diffusion on a ring. Each edge is listed once, and what flows along it leaves one end and enters the other.
Left[e] = [0, 1, 2, 3].
Right[e] = [1, 2, 3, 0].
@parameter Conductivity[e] = [1, 1, 1, 1].
@parameter U[n] = [0, 1, 0.5, -0.5].

Flow[e] = Conductivity[e] (U[Right[e]] - U[Left[e]]).
Flux[Left[e]] = Flow[e].
Flux[Right[e]] = -Flow[e].
Total = Flux[n]^2.

@output Flux, Total.
